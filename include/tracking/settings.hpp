#pragma once

#include <array>
#include <cstddef>
#include <geometry/geometry.hpp>
#include <string_view>
#include <vector>

/// What every setting means, and the values it may take, stands in describe.hpp.
namespace trellis {

inline constexpr float pion_mass = 0.13957F, kaon_mass = 0.49368F, proton_mass = 0.93827F;  // GeV
inline constexpr int max_hypotheses = 8;                                                    // they live on the stack
inline constexpr int max_road_layers = 8;
inline constexpr int usual_min_layers = 4;  // three hits fit almost anything

/// As Pass::min_layers: usual_min_layers, but three for a track that can cross no more.
inline constexpr int automatic = 0;

/// Where a pass takes tracks to come from.
enum class Pointing { vertices, luminous_region, peripheral_vertices };
enum class MaterialMode { none, per_layer, map };

constexpr std::array<std::string_view, 3> names_of(Pointing /*unused*/) {
  return {"vertices", "luminous_region", "peripheral_vertices"};
}
constexpr std::array<std::string_view, 3> names_of(MaterialMode /*unused*/) { return {"none", "per_layer", "map"}; }

/// One sweep of the automaton, the follower and the resolver over the hits that earlier passes left.
struct Pass {
  Pointing pointing = Pointing::vertices;  ///< origin that tracks are assumed to have
  float min_pt = 0.3F;                     ///< GeV; softest track that the search windows are sized for
  bool in_crowded_frames = true;           ///< whether the pass runs in crowded frames too
  float displacement = 0;                  ///< mm; spread of tracks about their origin, 0 for primaries
  int seeding_depth = 7;                   ///< layers, counted from the beam, on which roads lie
  int start_depth = 0;                     ///< layers inside the last seeding layer on which a road may start
  int road_layers = 3;                     ///< layers of a road, 2 for a pair; the follower adds the rest
  int road_holes = 0;                      ///< most layers that a cell may jump
  int road_holes_below = 0;                ///< if not 0, holes are allowed only with fewer seeding barrels
  float doublet_sigmas = 3.5F;             ///< standard deviations; margin of a doublet's window and cuts
  float cell_chi2 = 25;                    ///< largest chi2 of a cell's two kinks
  float min_cell_score = -3;               ///< lowest log odds that a cell's third hit belongs to it
  float min_road_score = -4;               ///< lowest log odds of a road that is followed
  int roads_per_hit = 1;                   ///< most roads that start at one hit
  int max_partners = 100;                  ///< hits in a window above which it narrows to stiffer tracks
  int max_holes = 1;                       ///< most live layers that a track may cross without a hit
  int min_layers = 4;                      ///< fewest layers with a hit, or `automatic`; 3 allows triplets
  float min_score = 0;                     ///< lowest log odds of a track against a chance alignment
  std::vector<float> min_pt_by_length{};   ///< GeV; lowest pT of a track on min_layers layers, on one more, ...
  LayerMask inactive_layers = 0;           ///< layers whose hits are ignored; missing them is no hole
  LayerMask seeding_layers = all_layers;   ///< layers that the automaton may use
  LayerMask start_layers = all_layers;     ///< layers on which a road may have its outermost hit
  LayerMask hole_layers = all_layers;      ///< layers on which a track may have a hole
  LayerMask first_layers = all_layers;     ///< layers on which a track may have its innermost hit
  float seeding_resolution = 0.5F;  ///< mm; a layer that is worse along either axis does not seed, unless it is listed
  int most_seeding_layers = max_layers;  ///< directions with more seeding layers are left to other passes
  float mass = 0;  ///< GeV; sizes the scattering and the energy loss in the search; 0 for that of the fit
};

struct VertexerSettings {
  float min_pt = 0.25F;             ///< GeV; softest track that makes a line
  int sampled_hits = 200;           ///< hits of a frame at which lines start, roughly; 0 takes all
  float min_significance = 4;       ///< lowest log odds of a seed vertex
  int crowded_vertices = 12;        ///< seed vertices above which a frame is crowded, unless they are very precise
  int peripheral_below = 0;         ///< seed vertices below which a frame gets a second, looser search; 0 for none
  float peripheral_min_pt = 0.08F;  ///< GeV; softest track of that second search
};

struct FollowerSettings {
  int hypotheses = 2;             ///< branches of one seed alive at a time
  int branches_per_layer = 2;     ///< most hits that one branch tries on a layer
  float max_chi2 = 25;            ///< largest chi2 of a hit that is added
  int max_consecutive_holes = 2;  ///< most layers in a row without a hit
  int max_steps = max_layers;     ///< most layers searched in one direction
  int max_length = max_layers;    ///< layers at which a track stops growing
  float hit_efficiency = 0.985F;  ///< probability that a live layer gives a hit
  bool inward = true;             ///< whether hits are added inside the seed
  bool outward = true;            ///< whether hits are added outside the seed
  bool overlaps = true;           ///< whether a second hit is added where sensors overlap
};

struct ResolverSettings {
  bool enabled = true;           ///< whether shared hits are settled; if not, every candidate becomes a track
  int max_shared_hits = 0;       ///< most hits shared with better tracks of a pass
  bool share_first_hit = false;  ///< whether close pairs may share their innermost hit
  bool keep_losers = false;      ///< whether candidates that lost their hits are kept, as Quality::duplicate
};

struct FitSettings {
  MaterialMode material = MaterialMode::per_layer;  ///< description of the material that scatters and slows tracks
  float mass = pion_mass;                           ///< GeV; mass hypothesis
  bool retry_heavier = true;                        ///< whether a poor fit is tried again as a kaon and as a proton
  float good_chi2 = 4;                              ///< chi2 per ndf above which a fit is poor
  float retry_chi2 = 2;                             ///< chi2 per ndf below which a heavier mass is taken
  float outlier_chi2 = 15;                          ///< chi2 per layer at which a poor fit loses a hit or an end
  float max_chi2 = 30;                              ///< chi2 per ndf above which a track is dropped
  float nominal_pt = 0.6F;                          ///< GeV; pT assumed when there is no field to measure it
};

struct VertexSettings {
  float min_significance = 2;  ///< lowest log odds of a final vertex
};

struct FrameSettings {
  int block_hits = 16384;      ///< hits in one independent block of time, roughly
  int multiplicity_layer = 0;  ///< layer whose hits measure a frame's multiplicity
  int min_multiplicity = 0;    ///< hits below which a frame is masked
  int max_multiplicity = 0;    ///< hits above which a frame is masked; 0 for no limit
};

/// Stiff primaries first, so that each looser pass faces fewer hits; then soft ones, those with holes or that end
/// early, and last displaced tracks and those of collisions that the vertexer missed.
inline std::vector<Pass> default_passes() {
  return {
      Pass{},
      Pass{.min_pt = 0.12F,
           .start_depth = 1,
           .doublet_sigmas = 3,
           .cell_chi2 = 18,
           .min_cell_score = -1,
           .min_road_score = -1,
           .max_partners = 16},
      Pass{.min_pt = 0.055F,
           .in_crowded_frames = false,
           .start_depth = max_layers,
           .road_holes = 1,
           .road_holes_below = 6,  // of six layers, one missing hit still leaves three in a row
           .doublet_sigmas = 3,
           .cell_chi2 = 16,
           .min_cell_score = -1,
           .min_road_score = -1,
           .max_partners = 9,
           .min_score = 3,
           .min_pt_by_length = {0.05F, 0.045F, 0.045F}},
      Pass{.pointing = Pointing::luminous_region,
           .min_pt = 0.15F,
           .displacement = 5,
           .road_layers = 4,
           .doublet_sigmas = 2.5F,
           .cell_chi2 = 16,
           .max_partners = 5},
      // Only detectors with many layers run this one: a long track proves itself, however far it misses the beam.
      // It must start early, or it may be the rest of a found track that scattered hard.
      Pass{.pointing = Pointing::luminous_region,
           .min_pt = 0.15F,
           .displacement = 20,
           .seeding_depth = max_layers,
           .start_depth = 1,
           .road_layers = 4,
           .doublet_sigmas = 3,
           .cell_chi2 = 16,
           .max_partners = 60,
           .min_layers = 8,
           .first_layers = 0b1111},
  };
}

struct Settings {
  std::vector<Pass> passes = default_passes();  ///< passes, in the order in which they run
  VertexerSettings vertexer{};                  ///< search for the seed vertices that guide the passes
  FollowerSettings follower{};                  ///< extension of roads to further layers
  ResolverSettings resolver{};                  ///< choice among candidates that share hits
  FitSettings fit{};                            ///< final Kalman fit of the tracks
  VertexSettings vertices{};                    ///< fit of the final vertices from the tracks
  FrameSettings frames{};                       ///< division of time into blocks, and masking of frames
  std::size_t max_memory = 0;                   ///< bytes of working memory allowed; 0 for no limit
};

inline constexpr std::array<std::string_view, 4> preset_names{"online", "default", "thorough", "cosmics"};

/// Throws std::invalid_argument for a name that is not in preset_names.
inline Settings preset(std::string_view name) {
  Settings settings;
  if (name == "online") {
    const Pass stiff{.doublet_sigmas = 3, .cell_chi2 = 16, .min_cell_score = 0, .min_road_score = 0};
    settings.passes = {stiff, Pass{.min_pt = 0.17F,
                                   .start_depth = 3,
                                   .doublet_sigmas = 2.5F,
                                   .cell_chi2 = 16,
                                   .min_cell_score = 0,
                                   .min_road_score = 2,
                                   .max_partners = 20,
                                   .min_score = 3}};
    settings.vertexer.sampled_hits = 150;
    settings.follower = {.hypotheses = 1, .branches_per_layer = 1, .max_chi2 = 20};
    settings.fit.good_chi2 = 10;
  } else if (name == "thorough") {
    for (Pass& pass : settings.passes) {
      pass.doublet_sigmas = 4;
      pass.cell_chi2 = 25;
      pass.roads_per_hit = 2;
    }
    settings.passes[1].min_pt = 0.1F;
    settings.passes[1].max_partners = 100;
    settings.passes[3].max_partners = 10;
    settings.passes[2].road_holes_below = 0;
    settings.passes[2].max_partners = 25;
    settings.passes[2].min_pt = 0.04F;
    settings.passes[2].min_pt_by_length = {0.04F};
    settings.passes[2].min_score = 1;
    settings.passes[2].max_holes = 2;
    settings.passes.push_back(Pass{.pointing = Pointing::luminous_region,
                                   .min_pt = 0.1F,
                                   .displacement = 20,
                                   .road_layers = 4,
                                   .doublet_sigmas = 3,
                                   .cell_chi2 = 16,
                                   .max_partners = 25});
    settings.follower = {.hypotheses = 4, .branches_per_layer = 4, .max_chi2 = 35};
    settings.fit.good_chi2 = 6;
  } else if (name == "cosmics") {
    settings.passes = {Pass{.pointing = Pointing::luminous_region,
                            .displacement = 1000,
                            .seeding_depth = max_layers,
                            .road_layers = 4,
                            .min_cell_score = -100,
                            .min_road_score = -100,
                            .max_partners = 1000,
                            .min_score = -100}};
  } else {
    detail::require(name == "default", "there is no preset '" + std::string{name} + "'");
  }
  return settings;
}

}  // namespace trellis

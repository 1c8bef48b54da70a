#pragma once

#include <algorithm>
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
/// Which description of the material the fit uses: none, that of the layers and passives, or Geometry::material_map.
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
  int skipped_depth = 0;                 ///< seeding layers, counted from the beam, that roads leave out
  float mass = 0;  ///< GeV; sizes the scattering and the energy loss in the search; 0 for that of the fit
  /// The share of max_partners that is left in a busy frame; 0 leaves such frames to other passes. Below 1, a pass
  /// that points at the luminous region points at such a frame's seed vertices instead.
  float busy_effort = 1;
  /// Unless this or max_holes is 0, a detector allows at least one hole for so many layers of its longest track.
  int layers_per_hole = 0;
};

/// The search for seed vertices, which runs before the passes and guides them.
struct VertexerSettings {
  float min_pt = 0.25F;             ///< GeV; softest track that makes a line
  int sampled_hits = 200;           ///< hits of a frame at which lines start, roughly; 0 takes all
  float min_significance = 4;       ///< lowest log odds of a seed vertex
  int crowded_vertices = 12;        ///< seed vertices above which a frame is crowded, unless they are very precise
  int peripheral_below = 0;         ///< seed vertices below which a frame gets a second, looser search; 0 for none
  float peripheral_min_pt = 0.08F;  ///< GeV; softest track of that second search
};

/// The follower: the combinatorial Kalman filter that extends roads to further layers.
struct FollowerSettings {
  int hypotheses = 2;             ///< branches of one seed alive at a time
  int branches_per_layer = 2;     ///< most hits that one branch tries on a layer
  float max_chi2 = 80;            ///< largest chi2 of a hit that is added
  int max_consecutive_holes = 2;  ///< most layers in a row without a hit
  int max_steps = max_layers;     ///< most layers searched in one direction
  int max_length = max_layers;    ///< layers at which a track stops growing
  float hit_efficiency = 0.97F;   ///< probability that a live layer gives a hit
  bool inward = true;             ///< whether hits are added inside the seed
  bool outward = true;            ///< whether hits are added outside the seed
  bool overlaps = true;           ///< whether a second hit is added where sensors overlap
};

/// The resolver, which chooses among candidates that share hits.
struct ResolverSettings {
  bool enabled = true;           ///< whether shared hits are settled; if not, every candidate becomes a track
  int max_shared_hits = 0;       ///< most hits shared with better tracks of a pass
  bool share_first_hit = false;  ///< whether close pairs may share their innermost hit
  bool keep_losers = false;      ///< whether candidates that lost their hits are kept, as Quality::duplicate
  bool join_pieces = true;       ///< whether the pieces of one particle, such as a looper's turns, become one track
};

/// The final Kalman fit of the tracks.
struct FitSettings {
  MaterialMode material = MaterialMode::per_layer;  ///< description of the material that scatters and slows tracks
  float mass = pion_mass;                           ///< GeV; mass hypothesis
  bool retry_heavier = true;                        ///< whether a poor fit is tried again as a kaon and as a proton
  float good_chi2 = 4.5F;                           ///< chi2 per ndf above which a fit is poor
  float retry_chi2 = 2;                             ///< chi2 per ndf below which a heavier mass is taken
  float outlier_chi2 = 50;                          ///< chi2 per layer at which a poor fit loses a hit or an end
  float max_chi2 = 30;                              ///< chi2 per ndf above which a track is dropped
  float nominal_pt = 0.6F;                          ///< GeV; pT assumed when there is no field to measure it
};

/// The final vertices, which are fitted from the tracks.
struct VertexSettings {
  float min_significance = 2;  ///< lowest log odds of a final vertex
};

/// How time is cut into blocks, and which frames and hits are left out or searched less.
struct FrameSettings {
  int block_hits = 4096;       ///< hits in one independent block of time, roughly
  int multiplicity_layer = 0;  ///< layer whose hits measure a frame's multiplicity
  int min_multiplicity = 0;    ///< hits below which a frame is masked
  int max_multiplicity = 0;    ///< hits above which a frame is masked; 0 for no limit
  float max_density = 10000;   ///< hits per unit of eta and rad above which a patch is set aside; 0 for no limit
  int busy_hits = 1800;        ///< hits on a layer above which a frame is busy, unless it is crowded
};

/// A pass says what is wanted, and the planner lays it over the detector; see docs/settings.md. Stiff primaries come
/// first, so that each looser pass faces fewer hits. Secondaries come before the loosest search for primaries, which
/// would give them wrong inner hits.
inline std::vector<Pass> default_passes() {
  constexpr float beam_tolerance = 0.2F;  // mm; a real beam moves by this from fill to fill
  const Pass stiff{
      .doublet_sigmas = 3.5F, .cell_chi2 = 20, .min_cell_score = 0, .roads_per_hit = 2, .max_partners = 150};
  // It also takes the long tracks that have met several inefficient layers.
  const Pass primaries{.min_pt = 0.12F,
                       .seeding_depth = 5,
                       .start_depth = max_layers,
                       .doublet_sigmas = 2.7F,
                       .cell_chi2 = 14,
                       .min_cell_score = 1,
                       .min_road_score = -1,
                       .max_partners = 24,
                       .min_layers = automatic,
                       .min_score = 1.3F,
                       .layers_per_hole = 4};
  // Where a few pixel layers lie inside strips, one missing hit leaves no cell.
  const Pass pairs{.pointing = Pointing::luminous_region,
                   .min_pt = 0.5F,
                   .displacement = beam_tolerance,
                   .start_depth = 1,
                   .road_layers = 2,
                   .road_holes = 1,
                   .min_road_score = -8,
                   .roads_per_hit = 8,
                   .max_holes = 2,
                   .min_layers = 5,
                   .min_score = 8,
                   .most_seeding_layers = 3};
  const Pass early_secondaries{.pointing = Pointing::luminous_region,
                               .min_pt = 0.15F,
                               .displacement = 8,
                               .start_depth = 1,
                               .road_layers = 4,
                               .doublet_sigmas = 2.5F,
                               .cell_chi2 = 20,
                               .min_cell_score = -1.5F,
                               .max_partners = 8,
                               .min_score = 2.5F,
                               .busy_effort = 0.1F};
  const Pass late_secondaries{.pointing = Pointing::luminous_region,
                              .min_pt = 0.135F,
                              .displacement = 25,
                              .seeding_depth = max_layers,
                              .start_depth = max_layers,
                              .road_layers = 4,
                              .doublet_sigmas = 3,
                              .cell_chi2 = 20,
                              .min_cell_score = -0.5F,
                              .max_partners = 40,
                              .min_score = 2.3F,
                              .skipped_depth = 3};
  // Soft or slow primaries, and those that scatter hard or miss a seeding layer.
  const Pass hard_cases{.min_pt = 0.045F,
                        .start_depth = max_layers,
                        .road_holes = 1,
                        .cell_chi2 = 45,
                        .min_cell_score = -1.5F,
                        .min_road_score = -3,
                        .max_partners = 10,
                        .max_holes = 2,
                        .min_score = 1.3F,
                        .min_pt_by_length = {0.04F},
                        .busy_effort = 0.4F};
  // Primaries of the collisions that the seed vertexer missed, and short tracks that miss their vertex a little.
  const Pass without_vertex{.pointing = Pointing::luminous_region,
                            .min_pt = 0.15F,
                            .in_crowded_frames = false,
                            .displacement = beam_tolerance,
                            .seeding_depth = 4,
                            .start_depth = max_layers,
                            .doublet_sigmas = 2.5F,
                            .cell_chi2 = 20,
                            .min_cell_score = -1,
                            .min_road_score = -1,
                            .max_partners = 4,
                            .min_layers = automatic,
                            .min_score = 4,
                            .busy_effort = 0};
  return {stiff, primaries, pairs, early_secondaries, late_secondaries, hard_cases, without_vertex};
}

/// All settings of a tracker. As constructed, they are the preset "default".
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

/// The names that `preset` takes.
inline constexpr std::array<std::string_view, 4> preset_names{"online", "default", "thorough", "cosmics"};

/// The settings of a preset. Throws std::invalid_argument for a name that is not in preset_names.
inline Settings preset(std::string_view name) {
  Settings settings;
  if (name == "online") {
    const Pass stiff{.doublet_sigmas = 3, .cell_chi2 = 16, .min_cell_score = 1, .min_road_score = 0};
    settings.passes = {stiff, Pass{.min_pt = 0.15F,
                                   .seeding_depth = 6,
                                   .start_depth = max_layers,
                                   .doublet_sigmas = 2.7F,
                                   .cell_chi2 = 16,
                                   .min_cell_score = 1,
                                   .min_road_score = 2,
                                   .max_partners = 16,
                                   .max_holes = 2,
                                   .min_layers = automatic,
                                   .min_score = 3}};
    settings.vertexer.sampled_hits = 150;
    settings.follower = {.hypotheses = 1, .branches_per_layer = 1, .max_chi2 = 25};
    settings.resolver.join_pieces = false;  // it does not look for the later pieces
    settings.fit.good_chi2 = 10;
  } else if (name == "thorough") {
    const Pass last_resort{.min_pt = 0.04F,
                           .start_depth = max_layers,
                           .road_holes = 1,
                           .doublet_sigmas = 5,
                           .cell_chi2 = 70,
                           .roads_per_hit = 4,
                           .max_partners = 30,
                           .max_holes = 2,
                           .min_score = 0};
    for (Pass& pass : settings.passes) {
      pass.doublet_sigmas += 0.5F;
      pass.min_cell_score = std::min(pass.min_cell_score, -1.F);
      pass.roads_per_hit = std::max(pass.roads_per_hit, 2);
      pass.max_partners *= 2;
    }
    settings.passes.push_back(last_resort);
    settings.follower = {.hypotheses = 4, .branches_per_layer = 4, .max_chi2 = 150};
    settings.fit.good_chi2 = 12;  // its wide gate is for hard scatters, which the fit must not cut off again
  } else if (name == "cosmics") {
    settings.passes = {Pass{.pointing = Pointing::luminous_region,
                            .displacement = 1000,
                            .seeding_depth = max_layers,
                            .road_layers = 4,
                            .min_cell_score = -100,
                            .min_road_score = -100,
                            .max_partners = 1000,
                            .min_score = -100}};
    settings.resolver.join_pieces = false;  // the two halves of a cosmic are compared to measure resolutions
  } else {
    detail::require(name == "default", "there is no preset '" + std::string{name} + "'");
  }
  return settings;
}

}  // namespace trellis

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

/// Where a pass takes tracks to come from.
enum class Pointing { vertices, luminous_region, peripheral_vertices };
enum class MaterialMode { none, per_layer, map };

constexpr std::array<std::string_view, 3> names_of(Pointing /*unused*/) {
  return {"vertices", "luminous_region", "peripheral_vertices"};
}
constexpr std::array<std::string_view, 3> names_of(MaterialMode /*unused*/) { return {"none", "per_layer", "map"}; }

/// One sweep of the automaton, the follower and the resolver over the hits that earlier passes left.
struct Pass {
  Pointing pointing = Pointing::vertices;
  float min_pt = 0.3F;
  bool in_crowded_frames = true;
  float displacement = 0;
  int seeding_depth = 7;
  int start_depth = 0;
  int road_layers = 3;
  int road_holes = 0;
  int road_holes_below = 0;
  float doublet_sigmas = 3.5F;
  float cell_chi2 = 25;
  float min_cell_score = -3;
  float min_road_score = -4;
  int roads_per_hit = 1;
  int max_partners = 100;
  int max_holes = 1;
  int min_layers = 4;
  float min_score = 0;
  std::vector<float> min_pt_by_length{};
  LayerMask inactive_layers = 0;
  LayerMask seeding_layers = all_layers;
  LayerMask start_layers = all_layers;
  LayerMask hole_layers = all_layers;
  LayerMask first_layers = all_layers;
};

struct VertexerSettings {
  float min_pt = 0.25F;
  int sampled_hits = 200;
  float min_significance = 4;
  int crowded_vertices = 12;
  int peripheral_below = 0;
  float peripheral_min_pt = 0.08F;
};

struct FollowerSettings {
  int hypotheses = 2;
  int branches_per_layer = 2;
  float max_chi2 = 25;
  int max_consecutive_holes = 2;
  int max_steps = max_layers;
  int max_length = max_layers;
  float hit_efficiency = 0.985F;
  bool inward = true;
  bool outward = true;
  bool overlaps = true;
};

struct ResolverSettings {
  bool enabled = true;
  int max_shared_hits = 0;
  bool share_first_hit = false;
  bool keep_losers = false;
};

struct FitSettings {
  MaterialMode material = MaterialMode::per_layer;
  float mass = pion_mass;
  bool retry_heavier = true;
  float good_chi2 = 4;
  float retry_chi2 = 2;
  float outlier_chi2 = 15;
  float max_chi2 = 30;
  float nominal_pt = 0.6F;
};

struct VertexSettings {
  float min_significance = 2;
};

struct FrameSettings {
  int block_hits = 16384;
  int multiplicity_layer = 0;
  int min_multiplicity = 0;
  int max_multiplicity = 0;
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
  std::vector<Pass> passes = default_passes();
  VertexerSettings vertexer{};
  FollowerSettings follower{};
  ResolverSettings resolver{};
  FitSettings fit{};
  VertexSettings vertices{};
  FrameSettings frames{};
  std::size_t max_memory = 0;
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

#pragma once

#include <bit>
#include <string>
#include <tracking/describe.hpp>
#include <tracking/finding/input.hpp>
#include <tracking/seeding/planner.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The seed vertexer's runs of the automaton, each for the frames that the earlier ones left unsettled.
enum LineSearch : int { ordinary_search, search_with_holes, peripheral_search, line_searches };

/// Short, clean roads on the innermost layers. The cuts are tighter than those for tracks: a vertex needs only a sample
/// of its tracks, and wrong lines blur it. They were tuned on the samples of docs/performance.md.
inline Pass pass_for(LineSearch search, const VertexerSettings& settings) {
  const int holes = search == ordinary_search ? 0 : 1;
  return {.pointing = Pointing::luminous_region,
          .min_pt = search == peripheral_search ? settings.peripheral_min_pt : settings.min_pt,
          .seeding_depth = 3 + holes,
          .start_depth = holes,
          .road_holes = holes,
          .doublet_sigmas = 3,
          .cell_chi2 = 14,
          .min_cell_score = 0,
          .min_road_score = -1,
          .roads_per_hit = 1,
          .max_partners = 28,
          .min_layers = 3};
}

/// Log odds. It is low, since lines may have holes only where the search without them has failed.
inline constexpr float line_hole_cost = 1;

/// What a detector and settings imply, worked out once on the host.
struct TrackerConfig {
  Geometry geometry;
  Settings settings;
  DetectorModel detector;
  std::vector<Planner> line_planners{};  ///< by LineSearch
  std::vector<Planner> pass_planners{};

  /// Throws std::invalid_argument if the geometry or a setting is impossible.
  template <class Detector>
  [[gnu::cold]] static TrackerConfig of(const Geometry& geometry, const Settings& settings) {
    trellis::validate(geometry);
    trellis::validate(settings);
    const LayerCounts counts = count_layers(geometry);
    require(Detector::topology.holds(counts), "detector '" + geometry.name + "' has more layers than this tracker's " +
                                                  in_words(Detector::topology.counts()));
    TrackerConfig config{.geometry = geometry,
                         .settings = settings,
                         .detector = DetectorModel{geometry, settings.fit, shear_for(geometry)}};
    config.plan(GraphsOnGeometry::of<Detector>(counts));
    return config;
  }

  /// One idle pass is no cause for a warning: the defaults have passes that only some detectors run.
  [[nodiscard, gnu::cold]] std::vector<std::string> warnings(LayerMask layers_with_hits) const {
    const LayerMask layers = layers_with_hits & mask_of_range(0, detector.constants().layers);
    std::string causes = settings.passes.empty() ? "the settings have no passes" : "";
    for (std::size_t index = 0; index < settings.passes.size(); ++index) {
      const std::string cause = obstacle(index, layers & ~settings.passes[index].inactive_layers);
      if (cause.empty()) return {};
      causes += (index == 0 ? "passes." : "; passes.") + std::to_string(index) + " " + cause;
    }
    return {"no pass can find a track: " + causes};
  }

  [[nodiscard, gnu::cold]] std::vector<PassPlan> pass_plans() const {
    std::vector<PassPlan> plans;
    for (const Planner& planner : pass_planners) plans.push_back(planner.summary());
    if (const Shear& shear = detector.constants().shear; shear.is_used()) {
      for (PassPlan& plan : plans) keep_beam_direction(shear, plan.directions);
    }
    return plans;
  }

 private:
  /// A telescope has one direction, along its beam, which the shear has turned.
  [[gnu::cold]] static void keep_beam_direction(const Shear& shear, std::vector<DirectionPlan>& directions) {
    const float eta = std::asinh(1 / shear.slope);
    std::erase_if(directions, [&](const DirectionPlan& one) { return eta < one.eta_min || one.eta_max <= eta; });
    for (DirectionPlan& one : directions) one.eta_min = one.eta_max = std::copysign(HUGE_VALF, eta);
  }

  [[gnu::cold]] static std::string in_words(const LayerCounts& counts) {
    const std::string start = std::to_string(counts.barrels) + " barrels and " + std::to_string(counts.forward_disks);
    if (counts.forward_disks == counts.backward_disks) return start + " disks per side";
    return start + " disks at +z and " + std::to_string(counts.backward_disks) + " at -z";
  }

  [[gnu::cold]] void plan(const GraphsOnGeometry& graphs) {
    for (const LineSearch search : {ordinary_search, search_with_holes, peripheral_search}) {
      Pass lines = pass_for(search, settings.vertexer);
      if (detector.constants().shear.is_used()) lines.seeding_layers = 0;  // a test beam has no vertices
      line_planners.emplace_back(detector, graphs, lines, float{line_hole_cost}, settings.vertexer.sampled_hits);
    }
    for (const Pass& pass : settings.passes)
      pass_planners.emplace_back(detector, graphs, pass, hole_cost_of(settings.follower), 0);
  }

  /// What keeps a pass from finding any track on some layers, or nothing.
  [[nodiscard, gnu::cold]] std::string obstacle(std::size_t index, LayerMask layers) const {
    const Pass& pass = settings.passes[index];
    if (const int needed = std::max(pass.min_layers, 3); std::popcount(layers) < needed) {
      return "needs " + std::to_string(needed) + " layers (min_layers) but has " +
             std::to_string(std::popcount(layers));
    }
    if ((layers & pass.first_layers) == 0) return "has no hits on its first_layers";
    if (pass.pointing == Pointing::peripheral_vertices && settings.vertexer.peripheral_below == 0) {
      return "needs peripheral vertices, but vertexer.peripheral_below is 0";
    }
    return pass_planners[index].is_idle() ? "has no road on its seeding_layers and start_layers" : "";
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <geometry/graphs.hpp>
#include <tracking/detector/detector_model.hpp>
#include <tracking/seeding/constants.hpp>
#include <vector>

/// Chooses the layers on which the roads of a pass lie. Method: docs/seeding.md#the-plan.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Those of the `allowed` layers that measure both coordinates well enough to seed. If fewer than two do, strips are
/// all there is, and the best of them seed.
[[gnu::cold]] inline LayerMask precise_layers(const DetectorModel& detector, LayerMask allowed, float resolution) {
  const auto within = [&](float limit) {
    LayerMask layers = 0;
    for (int layer = 0; layer < detector.constants().layers; ++layer) {
      const Surface& surface = detector.surfaces()[layer];
      if (std::max(surface.sigma_u, surface.sigma_v) <= limit) layers |= layer_bit(layer);
    }
    return layers & allowed;
  };
  if (std::popcount(within(resolution)) >= 2) return within(resolution);
  float limit = std::max(resolution, finest_resolution);
  while (within(limit) != within(huge) && std::popcount(within(limit)) < usual_min_layers) limit *= 2;
  return within(limit);
}

/// Where an ideal track crosses a layer on which its road may lie.
struct RoadStop {
  int crossing;  ///< index in the ray's crossings
  int layer;
  int active_layers;  ///< crossed up to here
};

/// Finds the stops of ideal tracks.
class RoadStops {
 public:
  std::vector<RoadStop> stops;  ///< in the order of flight
  LayerMask crossed = 0;        ///< the active layers that the track crosses
  int seeding_layers = 0;       ///< its stops, and those beyond Pass::seeding_depth

  /// `links` has, for each layer, the layers from which a link of the detector leads to it.
  RoadStops(const DetectorModel& detector, const Pass& pass, std::span<const LayerMask> links)
      : detector_{detector.constants()}, pass_{pass}, links_{links} {}

  [[gnu::cold]] void find(const Ray& ray) {
    stops.clear();
    crossed = 0;
    for (int i = 0; i < std::ssize(ray.crossings); ++i) {
      const int layer = ray.crossings[i].surface;
      if (layer >= detector_.layers || has_layer(pass_.inactive_layers, layer)) continue;
      crossed |= layer_bit(layer);
      if (has_layer(pass_.seeding_layers, layer))
        stops.push_back({.crossing = i, .layer = layer, .active_layers = std::popcount(crossed)});
    }
    const LayerMask twins = drop_twins(ray);
    keep_longest_chain();
    seeding_layers = static_cast<int>(stops.size());
    cut_at_depth(pass_.seeding_layers & ~twins);
  }

 private:
  /// A close double layer is one stop: its two hits say nothing about the track's direction. The follower adds the
  /// second. Returns the layers that were dropped.
  LayerMask drop_twins(const Ray& ray) {
    LayerMask twins = 0;
    const auto arc = [&](int stop) {
      return stop < 0 ? 0 : stop < std::ssize(stops) ? ray.crossings[stops[stop].crossing].arc : huge;
    };
    for (int stop = 1; stop < std::ssize(stops) && std::ssize(stops) > pass_.road_layers;) {
      const float gaps_beside = std::min(arc(stop - 1) - arc(stop - 2), arc(stop + 1) - arc(stop));
      if (arc(stop) - arc(stop - 1) < seeding::twin_gap_share * gaps_beside) {
        twins |= layer_bit(stops[stop].layer);
        stops.erase(stops.begin() + stop);
      } else {
        ++stop;
      }
    }
    return twins;
  }

  /// Keeps the most stops that the detector's links join. No link leads from a disk back to a barrel, for example.
  void keep_longest_chain() {
    const auto are_linked = [&](const RoadStop& inner, const RoadStop& outer) {
      return has_layer(links_[outer.layer], inner.layer);
    };
    if (std::ranges::adjacent_find(stops, std::not_fn(are_linked)) == stops.end()) return;
    std::array<LayerMask, max_layers> chains{};  // the best that ends at each stop, with a bit for each of its stops
    LayerMask longest = 0;
    for (int outer = 0; outer < std::ssize(stops); ++outer) {
      LayerMask& chain = chains[outer];
      for (int inner = outer - 1; inner >= 0; --inner) {
        if (are_linked(stops[inner], stops[outer]) && std::popcount(chains[inner]) > std::popcount(chain))
          chain = chains[inner];
      }
      chain |= layer_bit(outer);
      if (std::popcount(chain) > std::popcount(longest)) longest = chain;
    }
    for (int stop = static_cast<int>(stops.size()) - 1; stop >= 0; --stop) {
      if (!has_layer(longest, stop)) stops.erase(stops.begin() + stop);
    }
  }

  void cut_at_depth(LayerMask counted) {
    int depth = 0, skipped = 0, kept = 0;
    for (const RoadStop& stop : stops) {
      // The barrels inside this one count towards its depth, even if the ray passed beyond their ends.
      if (stop.layer < detector_.barrels) depth = std::max(depth, std::popcount(counted & (layer_bit(stop.layer) - 1)));
      if (depth < pass_.skipped_depth) ++skipped;
      if (depth++ < pass_.seeding_depth) ++kept;
    }
    stops.resize(kept);
    stops.erase(stops.begin(), stops.begin() + std::min(skipped, kept));
  }

  const DetectorConstants& detector_;
  const Pass& pass_;
  std::span<const LayerMask> links_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

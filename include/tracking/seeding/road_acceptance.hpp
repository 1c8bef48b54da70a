#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <tracking/detector/detector_model.hpp>
#include <tracking/plan.hpp>
#include <tracking/seeding/constants.hpp>
#include <tracking/seeding/plan.hpp>
#include <tracking/seeding/seeding_layers.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Follows ideal tracks through the seeding layers of a pass, and notes where its roads start and which pairs of layers
/// they join.
class RoadAcceptance {
 public:
  /// `links` is as for RoadStops.
  [[gnu::cold]] RoadAcceptance(const DetectorModel& detector, const Pass& pass, std::span<const LayerMask> links)
      : surfaces_{detector.surfaces()},
        pass_{pass},
        layers_{detector.constants().layers},
        largest_curvature_{std::abs(detector.constants().model.curvature_per_qopt) / pass.min_pt},
        beam_z_{detector.constants().beam.z},
        starts_(layers_),
        pairs_(static_cast<std::size_t>(layers_) * layers_),
        route_{detector, pass, links} {
    for (const float part : {0.F, 0.5F, 1.F}) {
      scan_acceptance(surfaces_, detector.services(), detector.constants().beam, part * largest_curvature_,
                      [&](const Ray& ray) { trace(ray); });
    }
  }

  [[nodiscard]] AcceptanceMask starts(int layer) const { return starts_[layer]; }
  [[nodiscard]] const LinkPlan& pair(int outer, int inner) const { return pairs_[outer * layers_ + inner]; }
  [[nodiscard]] int longest_road() const { return longest_road_; }
  /// The active layers that roads pass without a stop.
  [[nodiscard]] LayerMask bypassed_layers() const { return bypassed_; }
  /// The layers on which some road stops.
  [[nodiscard]] LayerMask seeding_layers() const { return seeding_; }
  [[nodiscard]] const std::vector<DirectionPlan>& directions() const { return directions_; }

 private:
  [[gnu::cold]] void trace(const Ray& ray) {
    if (!is_searched(ray)) return;
    route_.find(ray);
    const int last = static_cast<int>(route_.stops.size()) - 1;
    DirectionPlan direction{.crossed = route_.crossed};
    const int innermost_start = mark_starts(ray, direction);
    if (innermost_start > last) return;
    // A track that ends where the innermost roads start may have no layer to spare for a hole.
    const int holes = std::min(pass_.road_holes, length_from(innermost_start) - direction.min_layers);
    int innermost = std::max(0, innermost_start - pass_.road_layers + 1 - holes);
    longest_road_ = std::max(longest_road_, last - innermost + 1);
    if (pass_.road_holes == 0) innermost = jump_dead_regions(ray, innermost);
    for (int stop = innermost; stop <= last; ++stop) direction.seeding |= layer_bit(route_.stops[stop].layer);
    seeding_ |= direction.seeding;
    if (ray.curvature == 0 && ray.z0 == beam_z_) note(direction, std::asinh(ray.tan_lambda));
    for (int outer = last; outer > innermost; --outer) {
      for (int inner = outer - 1; inner >= std::max(innermost, outer - 1 - pass_.road_holes); --inner) {
        join(ray, inner, outer, outer - inner - 1, -1);
        if (!has_layer(pass_.hole_layers, route_.stops[inner].layer)) break;
      }
    }
  }

  /// Whether a ray's direction is one for this pass. A stiff track decides that.
  bool is_searched(const Ray& ray) {
    if (pass_.most_seeding_layers == max_layers) return true;
    Ray straight{.z0 = ray.z0, .tan_lambda = ray.tan_lambda, .curvature = 0};
    straight.shoot(surfaces_);
    route_.find(straight);
    return route_.seeding_layers <= pass_.most_seeding_layers;
  }

  /// Marks the stops at which roads may start, and returns the innermost, or the number of stops if there is none.
  int mark_starts(const Ray& ray, DirectionPlan& direction) {
    const int active_layers = std::popcount(route_.crossed);
    const int min_layers = direction.min_layers =
        pass_.min_layers == automatic ? std::clamp(active_layers, 3, usual_min_layers) : pass_.min_layers;
    const int last = static_cast<int>(route_.stops.size()) - 1;
    int innermost = last + 1;
    for (int index = last; index >= std::max(last - pass_.start_depth, pass_.road_layers - 1); --index) {
      const RoadStop& stop = route_.stops[index];
      if (length_from(index) < min_layers || !has_layer(pass_.start_layers, stop.layer)) continue;
      cover(starts_[stop.layer], ray, ray.crossings[stop.crossing]);
      direction.starts |= layer_bit(stop.layer);
      innermost = index;
    }
    return innermost;
  }

  /// The layers of a track whose road starts at a stop. A road starts further in for a track that ends there; a pair,
  /// for one that lacks a hit.
  [[nodiscard]] int length_from(int stop) const {
    const bool is_whole = stop + 1 == std::ssize(route_.stops) || pass_.road_layers == 2;
    return is_whole ? std::popcount(route_.crossed) : route_.stops[stop].active_layers;
  }

  /// mm along a layer; half of the way to the next ray.
  [[nodiscard]] float half_spacing(const Ray& ray, const RayCrossing& crossing) const {
    const bool on_disk = surfaces_[crossing.surface].is_disk();
    return 0.5F * ray_eta_step * crossing.arc * (on_disk ? crossing.path : std::hypot(1.F, ray.tan_lambda));
  }

  /// Adds the part of a layer that a ray stands for.
  void cover(AcceptanceMask& mask, const Ray& ray, const RayCrossing& crossing) const {
    mask.add(Banding{surfaces_[crossing.surface]}, crossing.z_or_r, half_spacing(ray, crossing));
  }

  /// Adds a ray to the directions, or to the last of them if their plans agree. Without a field, rays repeat.
  void note(DirectionPlan direction, float eta) {
    direction.eta_min = eta - ray_eta_step / 2;
    direction.eta_max = eta + ray_eta_step / 2;
    if (directions_.empty()) return directions_.push_back(direction);
    DirectionPlan& last = directions_.back();
    if (eta < last.eta_max) return;
    if (eta < last.eta_max + ray_eta_step && last.crossed == direction.crossed) {
      last.eta_max = direction.eta_max;
    } else {
      directions_.push_back(direction);
    }
  }

  /// A pass that allows no holes in its roads still jumps a dead region. Such a road ends one stop further in, which
  /// this returns.
  int jump_dead_regions(const Ray& ray, int innermost) {
    const int last = static_cast<int>(route_.stops.size()) - 1;
    const auto has_dead_region = [&](const RoadStop& stop) { return surfaces_[stop.layer].has_dead_area; };
    if (std::none_of(route_.stops.begin() + innermost, route_.stops.begin() + last, has_dead_region)) return innermost;
    innermost = std::max(innermost - 1, 0);
    for (int stop = innermost + 1; stop < last; ++stop) {
      if (has_dead_region(route_.stops[stop])) join(ray, stop - 1, stop + 1, 0, route_.stops[stop].layer);
    }
    return innermost;
  }

  /// Widens the pair of layers of two stops so that it takes this ray.
  void join(const Ray& ray, int inner_stop, int outer_stop, int holes, int dead_layer) {
    const int first = route_.stops[inner_stop].crossing, last = route_.stops[outer_stop].crossing;
    const RayCrossing &inner = ray.crossings[first], &outer = ray.crossings[last];
    const Surface& layer = surfaces_[inner.surface];
    LinkPlan& link = pairs_[outer.surface * layers_ + inner.surface];
    link.inner_layer = inner.surface;
    link.inner = layer;
    link.outer_variance = surfaces_[outer.surface].hit_variance;
    const float half_angle = 0.5F * largest_curvature_ * (outer.arc - inner.arc);
    const float per_z0 = (1 - inner.arc / outer.arc) / (layer.is_disk() ? std::max(std::abs(ray.tan_lambda), 1.F) : 1);
    link.share_per_mm = std::max(link.share_per_mm, std::min(half_angle / pi, 1.F) * per_z0 / (layer.high - layer.low));
    cover(link.outer_bands, ray, outer);
    const float slack = std::max(seeding::acceptance_margin * (layer.high - layer.low), half_spacing(ray, inner)) +
                        pass_.doublet_sigmas * pass_.displacement;
    link.low = std::min(link.low, inner.z_or_r - slack);
    link.high = std::max(link.high, inner.z_or_r + slack);
    link.length = std::min(link.length, (outer.arc - inner.arc) * std::hypot(1.F, ray.tan_lambda));
    link.dead_layer = link.holes == LinkPlan::unreached || link.dead_layer == dead_layer ? dead_layer : -1;
    link.holes = std::min(link.holes, holes);
    float jumped = 0;
    LayerMask between = 0;
    for (int i = first + 1; i < last; ++i) {
      jumped += ray.crossings[i].effective_x_over_x0;
      if (ray.crossings[i].surface < layers_) between |= layer_bit(ray.crossings[i].surface) & ~pass_.inactive_layers;
    }
    link.jumps = link.jumps || between != 0;
    for (const RoadStop& stop : route_.stops) between &= ~layer_bit(stop.layer);
    bypassed_ |= between;
    link.jumped_x_over_x0 = std::max(link.jumped_x_over_x0, seeding::jumped_material_weight * jumped);
  }

  std::span<const Surface> surfaces_;
  const Pass& pass_;
  int layers_;
  float largest_curvature_, beam_z_;
  std::vector<AcceptanceMask> starts_;  ///< by layer
  std::vector<LinkPlan> pairs_;         ///< by outer, then inner layer
  RoadStops route_;                     ///< of the ray that is being traced
  int longest_road_ = 0;
  LayerMask bypassed_ = 0, seeding_ = 0;
  std::vector<DirectionPlan> directions_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

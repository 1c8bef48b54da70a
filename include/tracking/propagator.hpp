#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <tracking/fit/itinerary.hpp>
#include <tracking/propagation/host_layout.hpp>
#include <tracking/propagation/propagate.hpp>
#include <tracking/propagation/track_state.hpp>
#include <vector>

namespace trellis {

/// Moves a track's state and covariance through a detector's field and material, on the host. Each call goes forward or
/// backward, by less than half a turn, and gives nothing if the track does not get there.
class Propagator {
 public:
  using Vector = std::array<float, 3>;

  /// Of the settings, the material and the mass count.
  explicit Propagator(const Geometry& geometry, const FitSettings& settings = {}) : layout_{geometry, settings} {}

  /// To a cylinder about the detector's axis, on the track's way out.
  [[nodiscard]] std::optional<TrackState> to_radius(const TrackState& from, float radius) const {
    return reach(from, [&](const Helix& helix, float curvature) {
      return helix.half_to_cylinder(curvature, -layout_->beam.x, -layout_->beam.y, radius);
    });
  }

  /// To the plane through a point with a normal.
  [[nodiscard]] std::optional<TrackState> to_plane(const TrackState& from, const Vector& point,
                                                   const Vector& normal) const {
    return reach(from, [&](const Helix& helix, float curvature) {
      // Newton's method along the helix.
      float arc = 0;
      for (int round = 0; round < most_rounds; ++round) {
        const float half = Helix::half_of_arc(curvature, arc);
        if (half == detail::huge) break;
        Helix there = helix;
        there.move({curvature, half});
        const float distance = (point[0] - layout_->beam.x - there.x) * normal[0] +
                               (point[1] - layout_->beam.y - there.y) * normal[1] + (point[2] - there.z) * normal[2];
        const float change =
            distance / detail::nonzero(there.along(normal[0], normal[1]) + there.tan_lambda * normal[2]);
        if (std::abs(change) < close_enough) return half;
        arc += change;
      }
      return detail::huge;
    });
  }

  /// To the closest approach, in the transverse plane, to a point such as a vertex.
  [[nodiscard]] std::optional<TrackState> to_point(const TrackState& from, float x, float y) const {
    return reach(from, [&](const Helix& helix, float curvature) {
      return Helix::half_of_arc(curvature,
                                helix.step_to_point(curvature, x - layout_->beam.x, y - layout_->beam.y).arc);
    });
  }

 private:
  using Helix = detail::Helix<float>;
  using State = detail::KalmanState<float>;
  static constexpr int most_rounds = 20;
  static constexpr float close_enough = 1e-3F;  // mm

  /// Goes without material to see what lies on the way, then again through it.
  template <class HalfTo>
  [[nodiscard]] std::optional<TrackState> reach(const TrackState& from, HalfTo half_to) const {
    State state = detail::kalman_state_of(from, layout_->beam), scout = state;
    if (!approach(scout, half_to)) return std::nullopt;
    const auto radius = [&](const Helix& helix) { return layout_->radius_of(helix.x, helix.y); };
    const bool outward = radius(scout.helix) > radius(state.helix);
    const Helix &inner = outward ? state.helix : scout.helix, &outer = outward ? scout.helix : state.helix;
    std::vector<detail::Stop<float>> stops;
    detail::for_each_stop_between(*layout_, {inner.x, inner.y, inner.z}, {outer.x, outer.y, outer.z}, 0,
                                  [&](const detail::Stop<float>& stop) { stops.push_back(stop); });
    if (!outward) std::ranges::reverse(stops);
    for (const detail::Stop<float>& stop : stops) {
      detail::propagate_to(*layout_, state, stop.place.position.x, stop.place.position.y);
      const float inverse_p2 = detail::square(state.helix.q_over_pt) / state.helix.secant2();
      state.cross(stop.effect_on(state.helix, inverse_p2, layout_->mass, outward ? 1 : -1));
    }
    if (!approach(state, half_to)) return std::nullopt;
    return detail::track_state_of(state, layout_->beam);
  }

  template <class HalfTo>
  bool approach(State& state, HalfTo half_to) const {
    bool reaches = true;
    float arc = detail::huge;
    for (int round = 0; round < most_rounds && reaches && std::abs(arc) > close_enough; ++round) {
      detail::propagate(*layout_, state, [&](const Helix& helix, float curvature) {
        const float half = half_to(helix, curvature);
        reaches = std::abs(half) < detail::huge;
        const detail::Step<float> step{curvature, reaches ? half : 0};
        arc = step.arc;
        return step;
      });
    }
    return reaches;
  }

  detail::HostLayout layout_;
};

}  // namespace trellis

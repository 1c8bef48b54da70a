#pragma once

#include <array>
#include <optional>
#include <tracking/detector/extrapolation.hpp>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>

namespace trellis::inline TRELLIS_TARGET {

/// Moves a track's state and covariance through a detector's field and material, on the host. Each call goes forward or
/// backward, by less than half a turn, and gives nothing if the track does not get there.
class Propagator {
 public:
  /// x, y and z.
  using Vector = std::array<float, 3>;

  /// It reads only FitSettings::material and FitSettings::mass.
  explicit Propagator(const Geometry& geometry, const FitSettings& settings = {}) : detector_{geometry, settings} {}

  /// The same for particles of another mass, at little cost. Throws std::invalid_argument for an impossible one.
  [[nodiscard]] Propagator with_mass(float mass) const { return Propagator{detector_.with_mass(mass)}; }

  /// To a cylinder about the detector's axis, on the track's way out.
  [[nodiscard]] std::optional<TrackState> to_radius(const TrackState& from, float radius) const {
    return extrapolate(*detector_, from, [&](const Helix& helix, float curvature) {
      return helix.tan_half_to_cylinder(curvature, -beam().x, -beam().y, radius);
    });
  }

  /// To the plane through a point with a normal.
  [[nodiscard]] std::optional<TrackState> to_plane(const TrackState& from, const Vector& point,
                                                   const Vector& normal) const {
    return extrapolate(*detector_, from, [&](const Helix& helix, float curvature) {
      return tan_half_to_tilted_plane(helix, curvature, {point[0] - beam().x, point[1] - beam().y, point[2]},
                                      {normal[0], normal[1], normal[2]});
    });
  }

  /// To the closest approach, in the transverse plane, to a point such as a vertex.
  [[nodiscard]] std::optional<TrackState> to_point(const TrackState& from, float x, float y) const {
    return extrapolate(*detector_, from, [&](const Helix& helix, float curvature) {
      return Helix::tan_half_of_arc(curvature, helix.step_to_point(curvature, x - beam().x, y - beam().y).arc);
    });
  }

 private:
  using Helix = detail::Helix<float>;

  explicit Propagator(detail::HostDetector detector) : detector_{std::move(detector)} {}

  [[nodiscard]] const Beam& beam() const { return detector_->beam; }

  detail::HostDetector detector_;
};

}  // namespace trellis::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <tracking/detector/beam_line.hpp>
#include <tracking/detector/service.hpp>
#include <tracking/detector/surface.hpp>
#include <tracking/simd/math.hpp>
#include <vector>

/// Shoots ideal tracks, without scattering, from the luminous region through a detector. What they cross stands in for
/// tables of cuts. Method: docs/seeding.md#links-and-cell-types.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Where an ideal track crosses a surface.
struct RayCrossing {
  static constexpr int service = 1 << 30;

  int surface;   ///< or `service`
  float arc;     ///< mm, from the beam line
  float z_or_r;  ///< mm; z on a cylinder, r on a disk
  float path;    ///< in thicknesses of the surface
  float effective_x_over_x0;
};

/// An ideal track.
struct Ray {
  float z0, tan_lambda, curvature;
  std::vector<RayCrossing> crossings{};  ///< in the order of flight

  [[gnu::cold]] void shoot(std::span<const Surface> surfaces, std::span<const Service> services = {}) {
    constexpr float steepest = 0.99F;  // sine of the incidence beyond which a ray counts as curled up
    const float secant = std::hypot(1.F, tan_lambda);
    crossings.clear();
    for (int i = 0; i < std::ssize(surfaces); ++i) {
      const Surface& surface = surfaces[i];
      RayCrossing crossing{
          .surface = i, .arc = 0, .z_or_r = 0, .path = secant, .effective_x_over_x0 = surface.effective_x_over_x0};
      if (surface.is_disk()) {
        crossing.arc = (surface.position - z0) / tan_lambda;
        if (crossing.arc <= 0 || curvature * crossing.arc / 2 > std::asin(steepest)) continue;
        crossing.z_or_r = crossing.arc * sin_ratio(curvature * crossing.arc / 2);
        crossing.path = secant / std::abs(tan_lambda);
      } else {
        if (curvature * surface.position / 2 > steepest) continue;
        crossing.arc = surface.position * asin_ratio(curvature * surface.position / 2);
        crossing.z_or_r = z0 + tan_lambda * crossing.arc;
      }
      if (surface.low <= crossing.z_or_r && crossing.z_or_r <= surface.high) insert(crossing);
    }
    if (crossings.empty()) return;
    const float length = crossings.back().arc;
    for (const Service& service : services) {
      const float part = service.part_of_way(z0, 0.F, tan_lambda * length, length);
      if (part == huge) continue;
      insert({.surface = RayCrossing::service,
              .arc = part * length,
              .z_or_r = 0,
              .path = service.path_of(tan_lambda, 1.F),
              .effective_x_over_x0 = service.effective_x_over_x0});
    }
  }

  void insert(const RayCrossing& crossing) {
    crossings.insert(std::ranges::upper_bound(crossings, crossing.arc, {}, &RayCrossing::arc), crossing);
  }
};

/// Whether collisions happen on both sides of a surface that is a disk.
inline bool cuts_luminous_region(const Surface& surface, const Beam& beam) {
  return surface.is_disk() && std::abs(surface.position - beam.z) < luminous_reach(beam);
}

/// Between neighbouring rays; finer than the gaps between layers that matter.
inline constexpr float ray_eta_step = 0.04F;

/// Calls `visit(ray)` for tracks of one curvature, fanned out in eta from some places along the luminous region.
template <class Visit>
void scan_acceptance(std::span<const Surface> surfaces, std::span<const Service> services, const Beam& beam,
                     float curvature, Visit visit) {
  constexpr int eta_steps = 175;    // on each side: up to |eta| = 7
  constexpr float furthest = 3.5F;  // standard deviations of the beam's length
  // Each gap between two disks sends tracks through other layers.
  const auto gaps =
      std::ranges::count_if(surfaces, [&](const Surface& one) { return cuts_luminous_region(one, beam); });
  const int places = 2 + static_cast<int>(gaps);  // on each side of the centre
  Ray ray{.z0 = 0, .tan_lambda = 0, .curvature = curvature};
  for (int place = -places; place <= places; ++place) {
    for (int step = -eta_steps; step < eta_steps; ++step) {
      ray.z0 = beam.z + furthest * beam.sigma_z * as_real(place) / as_real(places);
      ray.tan_lambda = std::sinh((static_cast<float>(step) + 0.5F) * ray_eta_step);
      ray.shoot(surfaces, services);
      if (!ray.crossings.empty()) visit(ray);
    }
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <tracking/detector/surface.hpp>
#include <tracking/simd/math.hpp>
#include <vector>

/// Shoots ideal tracks, without scattering, from the luminous region through a detector. What they cross stands in for
/// tables of cuts. Method: docs/algorithm.md#links-and-cell-types.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Where an ideal track crosses a surface.
struct RayCrossing {
  int surface;
  float arc;     ///< mm, from the beam line
  float z_or_r;  ///< mm; z on a cylinder, r on a disk
  float path;    ///< in thicknesses of the surface
};

/// An ideal track.
struct Ray {
  float z0, tan_lambda, curvature;
  std::vector<RayCrossing> crossings{};  ///< in the order of flight

  [[gnu::cold]] void shoot(std::span<const Surface> surfaces) {
    constexpr float steepest = 0.99F;  // sine of the incidence beyond which a ray counts as curled up
    const float secant = std::hypot(1.F, tan_lambda);
    crossings.clear();
    for (int i = 0; i < std::ssize(surfaces); ++i) {
      const Surface& surface = surfaces[i];
      RayCrossing crossing{.surface = i, .arc = 0, .z_or_r = 0, .path = secant};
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
      if (surface.low <= crossing.z_or_r && crossing.z_or_r <= surface.high)
        crossings.insert(std::ranges::upper_bound(crossings, crossing.arc, {}, &RayCrossing::arc), crossing);
    }
  }
};

/// Calls `visit(ray)` for tracks of one curvature, fanned out in eta from five places along the luminous region.
template <class Visit>
void scan_acceptance(std::span<const Surface> surfaces, float beam_sigma_z, float curvature, Visit visit) {
  constexpr float eta_step = 0.04F;  // finer than the bands that the planner cuts a layer into
  constexpr int eta_steps = 125;     // on each side: up to |eta| = 5
  Ray ray{.z0 = 0, .tan_lambda = 0, .curvature = curvature};
  for (const float sigmas : {-3.5F, -1.5F, 0.F, 1.5F, 3.5F}) {
    for (int step = -eta_steps; step < eta_steps; ++step) {
      ray.z0 = sigmas * beam_sigma_z;
      ray.tan_lambda = std::sinh((static_cast<float>(step) + 0.5F) * eta_step);
      ray.shoot(surfaces);
      visit(ray);
    }
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

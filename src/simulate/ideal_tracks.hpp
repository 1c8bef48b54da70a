#pragma once

#include <cmath>
#include <geometry/geometry.hpp>
#include <simulate/settings.hpp>
#include <span>
#include <vector>

/// Tracks without scattering or smearing, over their first half turn, and the errors that a Kalman fit would give them.
namespace trellis {

/// Tracks of one pT, spread evenly over a range of eta, over phi and the luminous region.
struct Fan {
  double pt = 1;
  Interval eta{};
};

/// What the fit needs and assumes.
struct IdealFit {
  int min_layers = 4;
  double nominal_pt = 0;  ///< GeV; if above 0 there is no field, and the fit weighs its hits for this pT
};

struct IdealTrack {
  int layers = 0, hits = 0;                     ///< on live sensors
  double x_over_x0 = 0, passive_x_over_x0 = 0;  ///< within a cylinder around all layers; all of a map is passive
  double sigma_pt = NAN, sigma_d0 = NAN, sigma_z0 = NAN;  ///< the first is relative; NaN if there is no such fit
};

/// The tracks of each fan, which take turns at the PDG codes in `species`.
/// They get errors only with a fit, which lacks as many hits as the settings' efficiency says.
std::vector<std::vector<IdealTrack>> ideal_tracks(const Geometry& geometry, const SimulationSettings& settings,
                                                  std::span<const int> species, std::span<const Fan> fans,
                                                  const std::optional<IdealFit>& fit = {});

}  // namespace trellis

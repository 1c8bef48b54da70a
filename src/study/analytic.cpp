#include <algorithm>
#include <numbers>
#include <score/statistics.hpp>
#include <simulate/collision.hpp>
#include <study/analytic.hpp>

namespace trellis::study {
namespace {

double mean_of(std::span<const IdealTrack> tracks, const auto& member) {
  double sum = 0;
  for (const IdealTrack& track : tracks) sum += track.*member;
  return sum / static_cast<double>(tracks.size());
}

/// Half the central 68% interval of a mixture of Gaussians, which is what a simulation of these tracks would measure.
double mixed_width(std::span<const IdealTrack> tracks, double IdealTrack::*member) {
  constexpr double precision = 1e-4;  // relative
  std::vector<double> sigmas;
  for (const IdealTrack& track : tracks) {
    if (std::isnormal(track.*member)) sigmas.push_back(track.*member);
  }
  if (sigmas.empty()) return unmeasured;
  const auto within = [](double deviations) { return std::erf(deviations / std::numbers::sqrt2); };
  auto [low, high] = std::ranges::minmax(sigmas);
  while (high > low * (1 + precision)) {
    const double middle = std::sqrt(low * high);
    double excess = 0;
    for (const double sigma : sigmas) excess += within(middle / sigma) - within(1);
    (excess > 0 ? high : low) = middle;
  }
  return low;
}

}  // namespace

Survey survey(const Geometry& geometry, const SimulationSettings& settings) {
  constexpr double bins_per_unit = 10;
  constexpr auto reach = static_cast<int>(largest_eta * bins_per_unit);
  std::vector<Fan> fans;
  for (int bin = -reach; bin < reach; ++bin)
    fans.push_back({stiff_pt, {bin / bins_per_unit, (bin + 1) / bins_per_unit}});
  return {fans, ideal_tracks(geometry, settings, parse_species("muon"), fans)};
}

double acceptance_of(std::span<const IdealTrack> tracks, int min_layers) {
  statistics::Rate accepted;
  for (const IdealTrack& track : tracks) accepted.add(track.layers >= min_layers);
  return accepted.value();
}

Figures acceptance_figures(std::span<const IdealTrack> tracks, int min_layers) {
  return {{"acceptance", acceptance_of(tracks, min_layers)},
          {"layers", mean_of(tracks, &IdealTrack::layers)},
          {"hits", mean_of(tracks, &IdealTrack::hits)},
          {"x_over_x0", mean_of(tracks, &IdealTrack::x_over_x0)},
          {"passive_x_over_x0", mean_of(tracks, &IdealTrack::passive_x_over_x0)}};
}

Figures kalman_figures(std::span<const IdealTrack> tracks, int min_layers) {
  return {{"ideal_acceptance", acceptance_of(tracks, min_layers)},
          {"kalman_res_pt", mixed_width(tracks, &IdealTrack::sigma_pt)},
          {"kalman_res_d0", mixed_width(tracks, &IdealTrack::sigma_d0)},
          {"kalman_res_z0", mixed_width(tracks, &IdealTrack::sigma_z0)}};
}

}  // namespace trellis::study

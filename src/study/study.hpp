#pragma once

#include <simulate/settings.hpp>
#include <study/scan.hpp>
#include <tracking/settings.hpp>

/// How well layouts track, by simulation and from the Kalman covariance. Manual: docs/study.md.
namespace trellis::study {

struct StudySettings {
  std::string species = "pion";                                 ///< of the probes, as for a Gun
  std::vector<double> pt{0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 100};  ///< GeV
  std::optional<Interval> eta{};                                ///< without it, what the layouts cover
  std::optional<int> eta_bins{};
  std::optional<int> min_layers{};  ///< without it 4, or 3 if a layout has no direction with more
  int probes = 400;                 ///< for each pT and bin of eta, which gives a resolution to 5%; 0 simulates nothing
  SimulationSettings simulation{.dn_deta = 7};  ///< the collisions around the probes: by default those of pp at the LHC
  Settings tracker{};
  int threads = 1;
};

/// Whether a study leaves a setting of the simulator to its user.
bool is_offered(std::string_view simulation_setting);

struct LayoutFigures {
  Variant variant;
  std::vector<Figures> acceptance{};   ///< of stiff tracks, in narrow bins of eta
  std::vector<Figures> performance{};  ///< for each pT, and within it each bin of eta
  std::vector<Figures> summary{};      ///< for each pT, over all those bins
};

struct Study {
  StudySettings settings;  ///< with nothing left open
  std::vector<LayoutFigures> layouts{};
  std::vector<std::string> warnings{};
};

/// Throws std::invalid_argument, naming the setting, if one is impossible.
void validate(const StudySettings& settings);

/// Kokkos must be running, unless there are no probes. Throws std::invalid_argument before the long work.
Study run_study(std::span<const Geometry> detectors, std::span<const Scan> scans, StudySettings settings);

/// The median of a simulated resolution, such as "res_d0", over the Kalman covariance's.
double agreement(const LayoutFigures& layout, const std::string& resolution);

}  // namespace trellis::study

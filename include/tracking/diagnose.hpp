#pragma once

#include <initializer_list>
#include <string>
#include <tracking/diagnosis/beam_rules.hpp>
#include <tracking/diagnosis/fit_rules.hpp>
#include <tracking/diagnosis/frame_rules.hpp>
#include <tracking/diagnosis/hit_rules.hpp>
#include <vector>

/// Says what is wrong with a run's input, from what the run has measured. It needs neither Kokkos nor Eigen.
namespace trellis {

/// The one warning that needs no run: that the field map contradicts `bz`. Empty if it does not.
inline std::string diagnose_field(const Geometry& geometry) { return detail::map_against_bz_of(geometry); }

/// One line for each fault, the likeliest cause first, with the measured value and the cure. A healthy run has none.
/// For a stream, add up the counters and the health of its results.
inline std::vector<std::string> diagnose(const Geometry& geometry, const Settings& settings, const Counters& counters,
                                         const Health& health) {
  using namespace detail;
  const Evidence run{geometry, settings, counters, health};
  std::vector<std::string> warnings;
  // Of rules that see the same symptom, the first one explains what the others would report.
  const auto first_of = [&](std::initializer_list<std::string (*)(const Evidence&)> rules) {
    for (const auto rule : rules) {
      if (const std::string warning = rule(run); !warning.empty()) return warnings.push_back(warning);
    }
  };
  first_of({all_masked});
  first_of({time_offsets});
  // Errors that are too large widen the windows as a high occupancy does, and that in turn raises the chi2.
  first_of({map_against_bz, coarse_resolutions, missing_field, misalignment, beam_place, beam_length, field_strength,
            errors_too_large, beam_too_wide, occupancy, errors_too_small, beam_too_narrow});
  if (warnings.empty()) first_of({silent_layers});
  for (const auto rule : {off_layer_hits, invalid_hits, dense_patches, repeated_hits}) first_of({rule});
  if (warnings.empty()) first_of({hardly_any_tracks});
  return warnings;
}

/// The warnings for one result, given the geometry and the settings that made it.
inline std::vector<std::string> diagnose(const Geometry& geometry, const Settings& settings, const Result& result) {
  return diagnose(geometry, settings, result.counters, result.health);
}

}  // namespace trellis

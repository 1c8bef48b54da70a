#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <numeric>
#include <span>
#include <tracking/calibration.hpp>
#include <tracking/calibration/mille_record.hpp>
#include <tracking/describe.hpp>
#include <vector>

/// What an alignment of your own needs of a result. Manual: docs/calibration.md#your-own-alignment.
namespace trellis::inline TRELLIS_TARGET {

/// Gives the visitors each hit's unbiased residual, and each track's Millepede record.
/// `geometry`, `settings` and `hits` are those that gave the result. Throws std::invalid_argument if a hit id is
/// repeated or missing.
template <class ExecutionSpace>
void for_each_residual(const ExecutionSpace& space, const Geometry& geometry, const FitSettings& settings,
                       std::span<const Hit> hits, const Result& result, const ResidualVisitors& visit) {
  validate(geometry);
  validate(Settings{.fit = settings});
  std::vector<int> all(result.tracks.size());
  std::iota(all.begin(), all.end(), 0);
  detail::linearise(space, geometry, settings, detail::HitsById{hits}, result, all, [&](detail::LinearTrack& track) {
    if (visit.record) visit.record(detail::mille_record_of(track, geometry));
    track.chi2.free_vertex();
    for (int i = 1; i < track.chi2.size() && visit.residual; ++i) {
      const auto [residual, covariance] = track.chi2.miss_of(i);
      visit.residual({.track = track.index,
                      .hit_id = result.hits_of(result.tracks[track.index])[i - 1],
                      .layer = track.chi2.points[i].layer,
                      .module = track.chi2.points[i].module,
                      .u = static_cast<float>(residual[0]),
                      .v = static_cast<float>(residual[1]),
                      .sigma_u = static_cast<float>(std::sqrt(covariance(0, 0))),
                      .sigma_v = static_cast<float>(std::sqrt(covariance(1, 1)))});
    }
  });
}

}  // namespace trellis::inline TRELLIS_TARGET

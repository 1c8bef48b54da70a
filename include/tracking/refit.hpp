#pragma once

#include <tracking/result.hpp>
#include <vector>

/// What a Refitter returns.
namespace trellis {

/// What a track says about one of its hits.
struct SmoothedHit {
  TrackState state;  ///< from all hits, on arrival at this one
  /// The hit minus the track fitted without it, along the sensor's u and v, and the errors of that.
  float residual_u = 0, residual_v = 0, sigma_u = 0, sigma_v = 0;
};

/// The fit of a list of hits. The states, `d0`, `chi2` and `ndf` mean what they do in a Track.
struct Refit {
  TrackState at_beam, outermost;
  float d0 = 0, chi2 = 0;
  int ndf = 0;
  std::vector<SmoothedHit> hits;  ///< in the order given
};

}  // namespace trellis

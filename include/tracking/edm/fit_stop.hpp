#pragma once

#include <tracking/kalman/kalman_state.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// What an observer of the fit sees at a hit or a scatterer, before the filter takes it in.
template <class Real>
struct FitStop {
  int direction;  ///< +1 outward, -1 inward
  int node;       ///< counted from the beam, in either direction
  Mask<Real> has_hit;
  Real hits_passed;
  const KalmanState<Real>& predicted;
  const Residual<Real>& hit;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

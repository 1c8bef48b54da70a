#pragma once

#include <tracking/finding/ckf_in_lanes.hpp>
#include <tracking/finding/ckf_in_thread.hpp>
#include <type_traits>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The seeds that one call of a kernel follows: on a CPU enough to keep the lanes full as branches end and split.
template <class Space>
using SeedChunks = Chunks<RealOn<Space>, 10>;

/// The combinatorial Kalman filter, in one direction. It takes branches on by one surface at a time, and keeps the best
/// few children of each seed. Its two forms differ only in where they keep the branches: the steps are in BranchGrower,
/// the physics is in BranchStepper and BranchState, and the decisions are in Branching.
template <class Detector, class Space>
using CombinatorialKalmanFilter =
    std::conditional_t<has_lanes<RealOn<Space>>, CkfInLanes<Detector, Space, SeedChunks<Space>::size>,
                       CkfInThread<Detector, Space>>;

}  // namespace trellis::detail::inline TRELLIS_TARGET

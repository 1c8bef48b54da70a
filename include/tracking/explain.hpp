#pragma once

#include <geometry/topology.hpp>
#include <span>
#include <tracking/conditions.hpp>
#include <tracking/diagnostics/loss_observer.hpp>
#include <tracking/hit.hpp>
#include <tracking/losses.hpp>
#include <tracking/settings.hpp>

namespace trellis::inline TRELLIS_TARGET {

/// Reconstructs some hits as a Tracker without a memory limit does, and says how far each particle of the query got in
/// each pass, and which cut stopped it. The query changes no track. Throws std::invalid_argument as a Tracker does, and
/// if the query lacks an entry for each hit.
template <DetectorType Detector, class ExecutionSpace>
LossReport explain_losses(const ExecutionSpace& space, const Geometry& geometry, const Settings& settings,
                          std::span<const Hit> hits, const LossQuery& query, const Conditions& conditions = {}) {
  return detail::trace_losses<Detector>(space, geometry, settings, hits, query, conditions);
}

}  // namespace trellis::inline TRELLIS_TARGET

#pragma once

#include <tracking/losses.hpp>
#include <tracking/simd/real.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Every cut on a particle goes through a policy, with the reason for which it would be lost. This one only decides;
/// the RecordingCutPolicy that explains a loss also takes notes.
struct CutPolicy {
  KOKKOS_FORCEINLINE_FUNCTION static bool holds(LossReason /*reason*/, bool condition) { return condition; }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION auto below(LossReason /*reason*/, Value value, std::type_identity_t<Value> limit) const {
    return value < limit;
  }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION auto at_most(LossReason /*reason*/, Value value,
                                           std::type_identity_t<Value> limit) const {
    return !(limit < value);
  }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION auto at_least(LossReason /*reason*/, Value value,
                                            std::type_identity_t<Value> limit) const {
    return !(value < limit);
  }
  /// As `below`, but takes the square of the limit, which spares a root.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION auto within(LossReason /*reason*/, Value value, Value limit2) const {
    return value * abs(value) < limit2;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

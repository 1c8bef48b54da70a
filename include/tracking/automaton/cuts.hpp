#pragma once

#include <tracking/detail/lanes.hpp>
#include <tracking/explain/findings.hpp>

namespace trellis::detail {

/// Every cut goes through a judge. This one only decides; the one that explains a lost track also takes notes.
struct Judge {
  KOKKOS_FORCEINLINE_FUNCTION static bool holds(Cause /*cause*/, bool condition) { return condition; }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION auto below(Cause /*cause*/, Value value, std::type_identity_t<Value> limit) const {
    return value < limit;
  }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION auto at_most(Cause /*cause*/, Value value, std::type_identity_t<Value> limit) const {
    return !(limit < value);
  }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION auto at_least(Cause /*cause*/, Value value, std::type_identity_t<Value> limit) const {
    return !(value < limit);
  }
  /// Takes the square of the limit, which spares a root.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION auto within(Cause /*cause*/, Value value, Value limit2) const {
    return value * abs(value) < limit2;
  }
};

}  // namespace trellis::detail

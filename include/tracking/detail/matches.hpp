#pragma once

#include <tracking/detail/records.hpp>

namespace trellis::detail {

/// Collects what a cheap test lets through until it fills lanes of its own, which spares a CPU both idle lanes and
/// branches. `visit(seekers, items, lanes)` gets the matches in their order, with a bit for each lane that holds one.
template <class Real, class Visit>
class Matches {
 public:
  KOKKOS_FUNCTION explicit Matches(const Visit& visit) : visit_{visit} {}

  /// Adds those of `items` whose bits are set in `lanes`.
  KOKKOS_FORCEINLINE_FUNCTION void add(int seeker, Index<Real> items, unsigned lanes) {
    if constexpr (width<Real> == 1) {
      if (lanes != 0) visit_(seeker, items, lanes);
    } else {
      store(Index<Real>{seeker}, seekers_ + size_);
      store(packed(items, lanes), items_ + size_);
      size_ += __builtin_popcount(lanes);
      if (size_ > capacity) flush();
    }
  }

  TRELLIS_LARGE_STEP void flush() {
    if constexpr (has_lanes<Real>) {
      if (size_ == 0) return;
      store(Index<Real>{seekers_[size_ - 1]}, seekers_ + size_);
      store(Index<Real>{items_[size_ - 1]}, items_ + size_);
      for (int first = 0; first < size_; first += width<Real>) {
        visit_(load<Index<Real>>(seekers_ + first), load<Index<Real>>(items_ + first),
               first_lanes<Real>(size_ - first));
      }
      size_ = 0;
    }
  }

 private:
  static constexpr int capacity = 32 * (width<Real> - 1);

  const Visit& visit_;
  int size_ = 0;
  int seekers_[capacity + 2 * width<Real>], items_[capacity + 2 * width<Real>];
};

}  // namespace trellis::detail

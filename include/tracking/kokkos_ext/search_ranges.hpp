#pragma once

#include <tracking/kokkos_ext/compatibility.hpp>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/simd/compaction_queue.hpp>

/// How a GPU's thread searches ranges of items. It tests many before it visits those that have passed, so that the
/// threads of a warp do each in step. It notes them as bits in registers, since its stack is as slow as any memory.
namespace trellis::detail::inline TRELLIS_TARGET {

/// What a test makes of a vector of consecutive items.
template <class Real>
struct Tested {
  Index<Real> items;  ///< as they are to be visited
  Mask<Real> passed;
};

/// A thread reads and tests so many consecutive items at once, from a multiple of this on. Its test so also gets a few
/// indices beside a range, whose outcome does not count.
inline constexpr int tested_at_once = 4;
inline constexpr int noted_at_once = 32;  ///< items: the bits of a word

/// Tells the compiler that the numbers of a View can be read that way.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION const T* aligned_for_tests(const T* numbers) {
  return static_cast<const T*>(__builtin_assume_aligned(numbers, tested_at_once * sizeof(T)));
}

/// Clears the lowest bit that is set, and returns its place.
KOKKOS_FORCEINLINE_FUNCTION int take_lowest(unsigned& flags) {
  const int place = count_bits(~flags & (flags - 1));
  flags &= flags - 1;
  return place;
}

/// Calls `visit(item)` for what passes `test(index)` in a range.
template <class Test, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void search_range(IndexRanges<float> range, Test test, Visit visit) {
  for (int first = range.begin & -tested_at_once; first < range.end; first += noted_at_once) {
    const int count = min(range.end - first, noted_at_once);
    unsigned flags = 0;
    for (int done = 0; done < count; done += tested_at_once) {
      unsigned own = 0;
      unrolled<tested_at_once>([&](int i) { own |= bits(test(first + done + i).passed) << i; });
      flags |= own << done;
    }
    flags &= ~0U << max(range.begin - first, 0) & ~0U >> (noted_at_once - count);
    while (flags != 0) visit(test(first + take_lowest(flags)).items);
  }
}

/// The indices that have passed, from several ranges. No index into it varies, so it stays in registers.
class PassedIndices {
 public:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_full() const { return size_ == groups; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool empty() const { return flags_ == 0; }

  /// `flags` has a bit for each index from `first` on that has passed.
  KOKKOS_FORCEINLINE_FUNCTION void add(int first, unsigned flags) {
    unrolled<groups>([&](int group) { firsts_[group] = group == size_ ? first : firsts_[group]; });
    flags_ |= flags << size_ * tested_at_once;
    size_ += flags != 0 ? 1 : 0;
  }

  /// Removes the earliest.
  KOKKOS_FORCEINLINE_FUNCTION int take() {
    const int place = take_lowest(flags_);
    int first = 0;
    unrolled<groups>([&](int group) { first = group == place / tested_at_once ? firsts_[group] : first; });
    return first + place % tested_at_once;
  }

 private:
  static constexpr int groups = noted_at_once / tested_at_once;

  int firsts_[groups]{};
  unsigned flags_ = 0;
  int size_ = 0;
};

/// The same for the short ranges `range_of(0)` to `range_of(count - 1)`. It reads ahead, so that it waits for several
/// things at once, and tells `prefetch(item)` of what it will visit.
template <class RangeOf, class Test, class Visit, class Prefetch = NoPrefetch>
KOKKOS_FORCEINLINE_FUNCTION void search_ranges(int count, RangeOf range_of, Test test, Visit visit,
                                               Prefetch prefetch = {}) {
  if (count <= 0) return;
  IndexRanges<float> rest{0, 0}, ahead = range_of(0);
  int begun = 0;  // ranges
  const auto has_more = [&] { return rest.begin < rest.end || begun < count; };
  while (has_more()) {
    PassedIndices passed;
    while (!passed.is_full() && has_more()) {
      if (rest.begin >= rest.end) {
        rest = ahead;
        if (++begun < count) ahead = range_of(begun);
        if (rest.begin >= rest.end) continue;
      }
      const int first = rest.begin & -tested_at_once;
      unsigned flags = 0;
      Tested<float> tested[tested_at_once];
      unrolled<tested_at_once>([&](int i) { tested[i] = test(first + i); });
      unrolled<tested_at_once>([&](int i) {
        if (!(tested[i].passed && rest.begin <= first + i && first + i < rest.end)) return;
        flags |= 1U << i;
        prefetch(tested[i].items);
      });
      passed.add(first, flags);
      rest.begin = first + tested_at_once;
    }
    if (passed.empty()) return;
    for (int next = test(passed.take()).items;;) {
      const int item = next;
      const bool is_last = passed.empty();
      if (!is_last) next = test(passed.take()).items;
      visit(item);
      if (is_last) break;
    }
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/clustering/pixel_tables.hpp>
#include <tracking/kokkos_ext/back_end.hpp>
#include <tracking/kokkos_ext/relaxed_atomics.hpp>

/// Connected components of sorted digits, by union-find on runs of pixels. See docs/pixels.md#clusters.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Pixels in consecutive rows of one column.
struct PixelRun {
  static constexpr std::int64_t one_column = 1 << row_bits;

  std::int64_t begin;  ///< the key of its first pixel, less a number that holds for its segment
  int length;
  int first_digit;
  int parent;  ///< an earlier run of its cluster; the cluster's first run is its own parent
  int next;    ///< the runs of a cluster make a ring

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t end() const { return begin + length; }
};

struct ConnectionTally {
  int masked = 0;      ///< digits
  int needs_sort = 0;  ///< a flag: a digit is invalid, repeated or out of order, and the runs mean nothing
};

/// No cluster crosses a gap of more than a column, so the digits between two such, a segment, need no others. A call
/// takes the segments that start in its chunk of digits, and keeps their runs in the place of those digits.
template <class Space>
struct ConnectPixels {
  static constexpr int chunk_digits = like_gpu<Space> ? 4 : 4096;  // about one cluster; or what stays in cache

  View<const Digit, Space> digits;
  PixelMask<Space> mask;
  View<PixelRun, Space> runs;
  View<IndexRange, Space> runs_of_chunk;
  View<int, Space> clusters_of_chunk;
  View<ConnectionTally, Space> tally;  ///< one

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const IndexRange own = find_runs(segments_from(chunk * chunk_digits));
    runs_of_chunk(chunk) = own;
    clusters_of_chunk(chunk) = connect(own);
  }

  /// From the key of one digit to that of the next. Beyond the furthest neighbour, all distances are alike.
  static constexpr std::uint64_t far = PixelRun::one_column + 2;
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t distance(const Digit& before, const Digit& digit) {
    const std::uint64_t step =
        (key_of(digit.pixel) - key_of(before.pixel)) | -std::uint64_t{digit.frame != before.frame};
    return step < far ? step : far;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION IndexRange segments_from(int first) const {
    const auto next_start = [&](int i, int limit) {
      while (i > 0 && i < limit && distance(digits(i - 1), digits(i)) < far) ++i;
      return i;
    };
    const int end = min(first + chunk_digits, size_of(digits)), begin = next_start(first, end);
    return {begin, begin == end ? end : next_start(end, size_of(digits))};
  }

  /// Whether a run goes on cannot be predicted, so each digit writes its run again.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION IndexRange find_runs(IndexRange own) const {
    constexpr int ahead = 64;  // digits; far enough to hide the delay of a CPU's memory
    int last_run = own.begin - 1, length = 0, masked = 0;
    std::int64_t place = 0, run_end = -1;
    Digit before = own.begin > 0 ? digits(own.begin - 1) : Digit{.frame = INT64_MIN};
    for (int i = own.begin; i < own.end; ++i) {
      if (!like_gpu<Space> && i + 3 * ahead < size_of(digits)) {
        prefetch(&digits(i + 3 * ahead));
        prefetch(&runs(last_run + ahead));
        mask.prefetch_module(digits(i + ahead));
      }
      const Digit& digit = digits(i);
      const int is_later_pixel = key_of(digit.pixel) > key_of(before.pixel) ? 1 : 0;
      if (!mask.is_valid(digit) || digit.frame + is_later_pixel <= before.frame) {
        store_relaxed(tally(0).needs_sort, 1);
        return {};
      }
      place += static_cast<std::int64_t>(distance(before, digit));
      before = digit;
      if (mask.is_hot(digit.pixel)) {
        ++masked;
        continue;
      }
      const int goes_on = place == run_end ? 1 : 0;
      last_run += 1 - goes_on;
      length &= -goes_on;
      PixelRun& run = runs(last_run);
      run.begin = place - length;
      run.first_digit = i - length;
      run.length = ++length;
      run_end = place + 1;
    }
    if (masked > 0) Kokkos::atomic_fetch_add(&tally(0).masked, masked);
    return {own.begin, last_run + 1};
  }

  /// Joins each run to those of the column before that touch it by a side or a corner. Returns the number of clusters.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int connect(IndexRange own) const {
    int clusters = 0;
    for (int index = own.begin, left = own.begin; index < own.end; ++index) {
      PixelRun& run = runs(index);
      const std::int64_t low = run.begin - PixelRun::one_column, high = run.end() - PixelRun::one_column;
      // Mostly `left` moves on by at most two, and at most one run touches. That much needs no branch.
      left += runs(left).end() < low ? 1 : 0;
      left += runs(left).end() < low ? 1 : 0;
      while (runs(left).end() < low) ++left;
      const int touches = runs(left).begin <= high ? 1 : 0;
      PixelRun& partner = runs(index + ((left - index) & -touches));
      run.parent = run.next = index;
      run.parent = partner.parent;
      join_rings(run, partner);
      clusters += 1 - touches;
      for (int other = left + touches; runs(other).begin <= high; ++other) clusters -= unite(other, index) ? 1 : 0;
    }
    return clusters;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void join_rings(PixelRun& a, PixelRun& b) {
    const int after_a = a.next;
    a.next = b.next;
    b.next = after_a;
  }

  /// False if two runs are of one cluster already.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool unite(int first, int second) const {
    const auto root_of = [&](int run) {
      while (runs(run).parent != run) {
        runs(run).parent = runs(runs(run).parent).parent;
        run = runs(run).parent;
      }
      return run;
    };
    const int a = root_of(first), b = root_of(second);
    if (a == b) return false;
    runs(max(a, b)).parent = min(a, b);
    join_rings(runs(a), runs(b));
    return true;
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

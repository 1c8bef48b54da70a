#pragma once

#include <bit>
#include <tracking/clustering/pixel_tables.hpp>
#include <tracking/digit_counters.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/sort.hpp>

/// Puts digits in the order of frame, module, column and row, and leaves out the invalid and the repeated ones.
namespace trellis::detail::inline TRELLIS_TARGET {

struct FrameSpan {
  std::int64_t first = INT64_MAX, last = INT64_MIN;
};

template <class Space>
struct FindFrameSpan {
  View<const Digit, Space> digits;
  PixelMask<Space> mask;
  View<FrameSpan, Space> span;  ///< one

  KOKKOS_FUNCTION void operator()(int i) const {
    const std::int64_t frame = digits(i).frame;
    if (frame < load_relaxed(span(0).first) && mask.is_valid(digits(i)))
      Kokkos::atomic_fetch_min(&span(0).first, frame);
    if (frame > load_relaxed(span(0).last) && mask.is_valid(digits(i))) Kokkos::atomic_fetch_max(&span(0).last, frame);
  }
};

/// A digit's rank is the upper 63 bits of its frame and its pixel's key, written one after the other. The upper bits of
/// that are its bucket, and the rest its key.
template <class Space>
struct RankDigits {
  View<const Digit, Space> digits;
  PixelMask<Space> mask;
  std::int64_t first_frame;
  int frame_shift, pixel_shift, bucket_shift;
  View<SortKey, Space> keys;

  KOKKOS_FUNCTION void operator()(int i) const {
    const Digit digit = digits(i);
    if (!mask.is_valid(digit)) {
      keys(i) = {-1, 0};
      return;
    }
    const auto pixel = static_cast<std::int64_t>(key_of(digit.pixel) >> pixel_shift);
    const std::int64_t rank = (digit.frame - first_frame) << frame_shift | pixel, bucket = rank >> bucket_shift;
    keys(i) = {static_cast<int>(bucket), static_cast<float>(rank - (bucket << bucket_shift))};
  }
};

/// Of the copies of a digit, the one with most charge comes first.
template <class Space>
struct ByPixel {
  View<const Digit, Space> digits;

  KOKKOS_FUNCTION bool operator()(int first, int second) const {
    const Digit &a = digits(first), &b = digits(second);
    if (a.frame != b.frame) return a.frame < b.frame;
    if (key_of(a.pixel) != key_of(b.pixel)) return key_of(a.pixel) < key_of(b.pixel);
    return a.charge != b.charge ? a.charge > b.charge : first < second;
  }
};

template <class Space>
struct FirstCopies {
  View<const Digit, Space> digits;
  Buckets<Space> sorted;

  KOKKOS_FUNCTION void operator()(int place, Emitter<Digit>& emit) const {
    constexpr int ahead = 32;  // places; far enough to hide the delay of a CPU's memory
    prefetch_whole(digits(sorted(min(place + ahead, sorted.size() - 1))));
    const Digit &own = digits(sorted(place)), &before = digits(sorted(max(place - 1, 0)));
    emit.when(place == 0 || own.frame != before.frame || key_of(own.pixel) != key_of(before.pixel), own);
  }
};

template <class Space>
View<const Digit, Space> sort_digits(Executor<Space>& executor, const View<const Digit, Space>& digits,
                                     const PixelMask<Space>& mask, DigitCounters& counters) {
  const int count = size_of(digits);
  const FindFrameSpan<Space> find_span{digits, mask, filled(executor, 1, FrameSpan{})};
  executor.for_each("trellis::clusters::frames", count, find_span);
  FrameSpan span = read(executor, find_span.span);
  if (span.first > span.last) span = {0, 0};

  const auto bits_of = [](std::int64_t number) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(number)));
  };
  const int frame_bits = bits_of(span.last - span.first), pixel_bits = bits_of(size_of(mask.matrices)) + 2 * row_bits;
  const int frame_shift = std::min(pixel_bits, 63 - frame_bits);
  // There are at most as many buckets as digits.
  const int bucket_shift = std::max(frame_bits + frame_shift - (bits_of(count) - 1), 0);
  const RankDigits<Space> rank{.digits = digits,
                               .mask = mask,
                               .first_frame = span.first,
                               .frame_shift = frame_shift,
                               .pixel_shift = pixel_bits - frame_shift,
                               .bucket_shift = bucket_shift,
                               .keys = allocate<SortKey>(executor, count)};
  executor.for_each("trellis::clusters::rank", count, rank);
  const Buckets<Space> sorted =
      sort_into_buckets(executor, rank.keys, 1 << (frame_bits + frame_shift - bucket_shift), ByPixel<Space>{digits});
  const View<Digit, Space> distinct =
      expand<Digit>(executor, "trellis::clusters::distinct", sorted.size(), FirstCopies<Space>{digits, sorted});
  counters.invalid = count - sorted.size();
  counters.repeated = sorted.size() - size_of(distinct);
  return distinct;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

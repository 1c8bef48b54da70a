#pragma once

#include <algorithm>
#include <cstdint>
#include <geometry/geometry.hpp>
#include <tracking/kokkos_ext/allocation.hpp>
#include <tracking/simd/math.hpp>

/// Finds the pixels that fire far more often than those about them. Method: docs/calibration.md#hot-pixels.
namespace trellis::detail::inline TRELLIS_TARGET {

namespace hot {

/// The log of the chance below which a pixel's count is no accident: once in a hundred detectors of 1e10 pixels.
inline constexpr float log_chance = -28;
/// The factor by which a healthy pixel may be busier than its module or its surroundings.
inline constexpr float unevenness = 4;
/// Pixels from one to its surroundings. Hot ones come in columns, rows and patches of up to this size.
inline constexpr int distance = 4;
/// A pixel that fires in this share of its module's frames, of at least so many, is hot whatever its surroundings do.
/// No beam that can be tracked is as dense.
inline constexpr float stuck_share = 0.9F;
inline constexpr int fewest_stuck_frames = 20;
/// Digits; the tables index twice as many slots with 32 bits.
inline constexpr std::int64_t most_digits = 1'000'000'000;

}  // namespace hot

/// A set of keys that threads fill at once, with open addressing. It must stay under half full.
template <class Space>
struct KeySet {
  using Key = unsigned long long;  // the type that GPUs swap atomically
  static constexpr Key none = ~Key{0};

  View<Key, Space> keys;

  struct Entry {
    int slot;
    bool is_new;
  };

  /// Spreads each bit over all others.
  KOKKOS_FUNCTION static Key mixed(Key key) {
    constexpr Key golden = 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio
    for (int round = 0; round < 2; ++round) key = (key ^ key >> 32) * golden;
    return key ^ key >> 32;
  }

  [[nodiscard]] KOKKOS_FUNCTION Entry insert(Key key) const {
    for (int slot = first_slot(key);; slot = next_slot(slot)) {
      const Key before = Kokkos::atomic_compare_exchange(&keys(slot), Key{none}, key);
      if (before == none || before == key) return {slot, before == none};
    }
  }

  /// The key's slot, or else an empty one.
  [[nodiscard]] KOKKOS_FUNCTION int find(Key key) const {
    int slot = first_slot(key);
    while (keys(slot) != key && keys(slot) != none) slot = next_slot(slot);
    return slot;
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION int first_slot(Key key) const { return static_cast<int>(mixed(key) % keys.size()); }
  [[nodiscard]] KOKKOS_FUNCTION int next_slot(int slot) const { return slot + 1 < size_of(keys) ? slot + 1 : 0; }
};

/// In how many frames each pixel has fired.
template <class Space>
struct PixelCounts {
  using Key = typename KeySet<Space>::Key;

  KeySet<Space> pixels;
  View<int, Space> by_slot, by_module;
  View<int, Space> frames;  ///< by module: those in which any of its pixels has fired

  /// A column or a row beyond the module's edge wraps around, to one that hardly any module has.
  KOKKOS_FUNCTION static Key key_of(int module, int column, int row) {
    return static_cast<Key>(module) << 32 | Key{static_cast<std::uint16_t>(column)} << 16 |
           static_cast<std::uint16_t>(row);
  }
  KOKKOS_FUNCTION static Pixel pixel_of(Key key) {
    return {static_cast<std::int32_t>(key >> 32), static_cast<std::uint16_t>(key >> 16),
            static_cast<std::uint16_t>(key)};
  }
};

template <class Space>
struct CountDigits {
  View<const Digit, Space> digits;
  KeySet<Space> seen;         ///< hashes of pixel and frame, so that a repeated digit counts once
  KeySet<Space> seen_frames;  ///< the same of module and frame
  PixelCounts<Space> counts;

  KOKKOS_FUNCTION void operator()(int index) const {
    const Digit& digit = digits(index);
    const auto key = counts.key_of(digit.pixel.module, digit.pixel.column, digit.pixel.row);
    if (!seen.insert(seen.mixed(seen.mixed(key) + digit.frame) >> 1).is_new) return;
    Kokkos::atomic_fetch_add(&counts.by_slot(counts.pixels.insert(key).slot), 1);
    Kokkos::atomic_fetch_add(&counts.by_module(digit.pixel.module), 1);
    if (seen_frames.insert(seen.mixed(seen.mixed(digit.pixel.module) + digit.frame) >> 1).is_new)
      Kokkos::atomic_fetch_add(&counts.frames(digit.pixel.module), 1);
  }
};

template <class Space>
struct ListHotPixels {
  PixelCounts<Space> counts;
  View<const float, Space> pixels_of_module;
  View<Pixel, Space> list;  ///< in any order
  View<int, Space> size;    ///< one; of that list

  KOKKOS_FUNCTION void operator()(int slot) const {
    if (counts.by_slot(slot) < 2) return;
    const Pixel pixel = counts.pixel_of(counts.pixels.keys(slot));
    const float mean = as_real(counts.by_module(pixel.module)) / pixels_of_module(pixel.module);
    const float count = as_real(counts.by_slot(slot));
    const int frames = counts.frames(pixel.module);
    const bool is_stuck = frames >= hot::fewest_stuck_frames && count >= hot::stuck_share * as_real(frames);
    const float expected = hot::unevenness * (is_stuck ? mean : max(mean, surroundings_of(pixel)));
    // Chernoff's bound on the tail of a Poisson distribution.
    if (count > expected && count - expected - count * log(count / expected) < hot::log_chance)
      list(Kokkos::atomic_fetch_add(&size(0), 1)) = pixel;
  }

 private:
  /// The mean of the third and fourth largest counts of eight pixels about one. A hot column or row takes only two.
  [[nodiscard]] KOKKOS_FUNCTION float surroundings_of(const Pixel& pixel) const {
    int first = 0, second = 0, third = 0, fourth = 0;
    for (int column = -hot::distance; column <= hot::distance; column += hot::distance) {
      for (int row = -hot::distance; row <= hot::distance; row += hot::distance) {
        if (column == 0 && row == 0) continue;
        const int count =
            counts.by_slot(counts.pixels.find(counts.key_of(pixel.module, pixel.column + column, pixel.row + row)));
        fourth = max(fourth, min(third, count));
        third = max(third, min(second, count));
        second = max(second, min(first, count));
        first = max(first, count);
      }
    }
    return 0.5F * as_real(third + fourth);
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

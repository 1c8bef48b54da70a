#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <io/digits.hpp>
#include <limits>

namespace trellis::io {
namespace {

/// Between these, the shortest text of a float has no exponent, and at most `most_decimals` decimals.
constexpr float smallest_plain = 1e-3F, beyond_plain = 1e5F;
constexpr int most_decimals = 10;
constexpr std::array<std::uint64_t, most_decimals + 1> powers_of_ten{
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000, 10'000'000'000};

/// Prints a point and a fraction, given in units of the last of `most_decimals`, without the zeros at its end.
char* print_fraction(char* text, std::uint64_t fraction) {
  const std::uint64_t head = eight_digits(fraction / 100), tail = fraction % 100 / 10 | fraction % 10 << 8;
  *text++ = '.';
  print_eight(text, head);
  print_eight(text + 8, tail);
  const int zeros = std::countl_zero(tail) + std::countl_zero(head) * static_cast<int>(tail == 0);  // bits
  return text + 16 - zeros / 8;
}

}  // namespace

/// For a float of ordinary size, 64-bit integers find the shortest digits exactly.
char* print_number(char* text, float number) {
  constexpr int stored_bits = std::numeric_limits<float>::digits - 1;
  constexpr int exponent_bias = std::numeric_limits<float>::max_exponent - 1;
  const float size = std::abs(number);
  const auto bits = std::bit_cast<std::uint32_t>(size);
  const std::uint32_t stored = bits % (1U << stored_bits);
  // The neighbours of a power of two are not equally far from it.
  if (!(size >= smallest_plain && size < beyond_plain) || stored == 0)
    return std::to_chars(text, text + longest_number, number).ptr;

  // The size is mantissa / 2^shift. With so many decimals, floats are between 1 and 10 units of the last one apart.
  const std::uint64_t mantissa = stored + (1U << stored_bits);
  const int shift = exponent_bias + stored_bits - static_cast<int>(bits >> stored_bits);
  const int decimals = (shift * 1233 >> 12) + 1;  // 1233 / 2^12 is log10(2)
  const std::uint64_t unit = powers_of_ten[decimals], scaled = mantissa * unit;

  // Any number of units above `low` and up to `high` reads back as this float. A multiple of ten is the shortest.
  const std::uint64_t low = (2 * scaled - unit) >> (shift + 1), high = (2 * scaled + unit) >> (shift + 1);
  const std::uint64_t below_half = (std::uint64_t{1} << (shift - 1)) - 1, is_odd = scaled >> shift & 1;
  const std::uint64_t nearest = (scaled + below_half + is_odd) >> shift, tens = high / 10 * 10;
  const std::uint64_t units = nearest + (tens - nearest) * static_cast<int>(tens > low);  // a branch would be a guess
  const std::uint64_t whole = mantissa >> shift, fraction = units - whole * unit;

  *text = '-';
  text = print_number(text + (number < 0 ? 1 : 0), static_cast<std::uint32_t>(whole));
  return fraction == 0 ? text : print_fraction(text, fraction * powers_of_ten[most_decimals - decimals]);
}

}  // namespace trellis::io

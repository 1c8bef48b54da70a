#pragma once

#include <bit>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <utility>

/// Numbers as the text that std::to_chars gives, but sooner: digits are most of the time that a CSV table takes.
/// Each function may write to `longest_number` characters, and returns the end of the number.
namespace trellis::io {

static_assert(std::endian::native == std::endian::little, "the first character is a word's lowest byte");

inline constexpr std::size_t longest_number = 24;  ///< characters; a double can take them all

/// The digits of a number below `beyond_eight_digits`, with zeros in front, one in each byte of a word.
inline constexpr std::uint64_t beyond_eight_digits = 100'000'000;
[[gnu::always_inline]] constexpr std::uint64_t eight_digits(std::uint64_t number) {
  // Each step halves all groups of digits at once. The products and shifts divide by 100, and then by 10.
  const std::uint64_t fours = number / 10'000 | number % 10'000 << 32;
  const std::uint64_t hundreds = fours * 10'486 >> 20 & 0x0000'007F'0000'007F;
  const std::uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = pairs * 103 >> 10 & 0x000F'000F'000F'000F;
  return tens | (pairs - 10 * tens) << 8;
}

inline void print_eight(char* text, std::uint64_t digits) {
  const std::uint64_t characters = digits + 0x0101'0101'0101'0101 * '0';
  std::memcpy(text, &characters, sizeof characters);
}

template <std::integral Integer>
[[gnu::always_inline]] inline char* print_number(char* text, Integer number) {
  const auto value = +number;  // a bool becomes a number
  if (std::cmp_less(value, 0) || std::cmp_greater_equal(value, beyond_eight_digits))
    return std::to_chars(text, text + longest_number, value).ptr;
  if (value < 10) {
    *text = static_cast<char>('0' + value);
    return text + 1;
  }
  const std::uint64_t digits = eight_digits(value);
  const int zeros = std::countr_zero(digits) / 8;
  print_eight(text, digits >> 8 * zeros);
  return text + 8 - zeros;
}

char* print_number(char* text, float number);

inline char* print_number(char* text, double number) { return std::to_chars(text, text + longest_number, number).ptr; }

}  // namespace trellis::io

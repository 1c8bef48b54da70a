#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

namespace trellis::io {

/// Without the spaces, tabs and no-break spaces at its ends.
std::string_view trim(std::string_view text);

/// A name as we spell it: trimmed, in lower case, and with underscores for spaces and hyphens.
std::string normal_name(std::string_view name);

/// The quickest way, for a float of up to seven digits. They and the power of ten are exact, and so is the rounding.
inline bool parse_short_decimal(std::string_view text, float& number) {
  constexpr std::size_t longest = 9;  // cannot overflow the digits
  constexpr std::uint32_t largest_exact = 1U << std::numeric_limits<float>::digits;
  static constexpr std::array<float, longest> scales{1, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F, 1e7F, 1e8F};
  const bool negative = text.starts_with('-');
  text.remove_prefix(static_cast<std::size_t>(negative));
  if (text.empty() || text.size() > longest) return false;

  std::uint32_t digits = 0;
  const auto take_digits = [&] {
    for (; !text.empty() && text.front() >= '0' && text.front() <= '9'; text.remove_prefix(1)) {
      digits = 10 * digits + (text.front() - '0');
    }
  };
  take_digits();
  if (text.size() > 1 && text.front() == '.') text.remove_prefix(1);
  const float scale = scales[std::min(text.size(), longest - 1)];
  take_digits();
  number = std::copysign(static_cast<float>(digits) / scale, 0.5F - static_cast<float>(negative));  // no branch
  return text.empty() && digits <= largest_exact;
}

/// Whether all of a text is a number, which may be infinite or NaN. Many C++ libraries have no from_chars for these.
bool parse_floating(std::string_view text, float& number);
bool parse_floating(std::string_view text, double& number);

/// The quick way, for a finite number as a program writes it.
template <class Number>
bool parse_plain(std::string_view text, Number& number) {
  if constexpr (std::is_same_v<Number, float>) {
    if (parse_short_decimal(text, number)) return true;
  }
  if constexpr (std::is_floating_point_v<Number>) {
    return parse_floating(text, number) && std::isfinite(number);
  } else {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    return error == std::errc{} && stop == end;
  }
}

/// A finite number with a decimal point. An integer may be written as 3.0 or 1e+05, unless that may have rounded it.
/// Throws std::invalid_argument with the cause, which reads on from the text: "is not a number".
template <class Number>
Number parse_number(std::string_view text);

/// Bytes, from a number with an optional K, M, G or T, which are powers of 1024. Throws as parse_number does.
std::size_t parse_size(std::string_view text);

/// The double with the digits that the float is printed with: 0.1 for 0.1F, not 0.10000000149.
double as_printed(float number);

}  // namespace trellis::io

#pragma once

#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>

namespace trellis::io {

/// Without the spaces, tabs and no-break spaces at its ends.
std::string_view trim(std::string_view text);

/// A name as we spell it: trimmed, in lower case, and with underscores for spaces and hyphens.
std::string normal_name(std::string_view name);

/// The quick way, for a finite number as a program writes it.
template <class Number>
bool parse_plain(std::string_view text, Number& number) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && stop == end && std::isfinite(number);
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

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <io/text.hpp>
#include <limits>
#include <stdexcept>

namespace trellis::io {
namespace {

constexpr double largest_exact_double = 0x1p53 - 1;
constexpr double largest_unrounded_in_spreadsheets = 1e11;  // larger ones are saved as 1.23457E+11

/// A number that is too large becomes infinite, and one that is too small 0.
bool parse_whole_text(std::string_view text, auto& number) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = fast_float::from_chars(text.data(), end, number);
  return error != std::errc::invalid_argument && stop == end;
}

double parse_real(std::string_view text) {
  if (text.empty()) throw std::invalid_argument("is empty");
  double number = 0;
  if (!parse_floating(text, number)) throw std::invalid_argument("is not a number");
  if (std::isinf(number) && std::isdigit(static_cast<unsigned char>(text.back())) != 0)
    throw std::invalid_argument("is out of range");
  if (!std::isfinite(number)) throw std::invalid_argument("is not a finite number");
  return number;
}

}  // namespace

bool parse_floating(std::string_view text, float& number) { return parse_whole_text(text, number); }
bool parse_floating(std::string_view text, double& number) { return parse_whole_text(text, number); }

std::string_view trim(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\r", "\xC2\xA0"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string normal_name(std::string_view name) {
  std::string normal{trim(name)};
  std::ranges::transform(normal, normal.begin(), [](unsigned char letter) {
    return letter == ' ' || letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  });
  return normal;
}

template <class Number>
Number parse_number(std::string_view text) {
  using Limits = std::numeric_limits<Number>;
  constexpr std::string_view typeset_minus = "\xE2\x88\x92";
  std::string plain{trim(text)};
  if (plain.starts_with(typeset_minus)) plain.replace(0, typeset_minus.size(), 1, '-');
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  if (Number number{}; parse_plain(plain, number)) return number;

  const double real = parse_real(plain);
  if (real < 0 && std::is_unsigned_v<Number>) throw std::invalid_argument("is negative");
  if (real < static_cast<double>(Limits::lowest()) || real > static_cast<double>(Limits::max())) {
    throw std::invalid_argument("is out of range");
  }
  if constexpr (std::is_integral_v<Number>) {
    if (real != std::trunc(real)) throw std::invalid_argument("is not a whole number");
    const bool has_exponent = plain.find_first_of("eE") != std::string::npos;
    if (std::abs(real) > (has_exponent ? largest_unrounded_in_spreadsheets : largest_exact_double)) {
      throw std::invalid_argument("is out of range or may have been rounded; write it as an integer");
    }
  }
  return static_cast<Number>(real);
}

template int parse_number(std::string_view);
template std::int64_t parse_number(std::string_view);
template std::uint64_t parse_number(std::string_view);
template float parse_number(std::string_view);
template double parse_number(std::string_view);

std::size_t parse_size(std::string_view text) {
  constexpr std::string_view prefixes = "kmgt";
  constexpr int bits_per_prefix = 10;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789. "), text.size());
  const std::string unit = normal_name(text.substr(digits));
  const std::size_t prefix = unit.empty() ? std::string::npos : prefixes.find(unit.front());
  const std::string rest = unit.substr(prefix == std::string::npos ? 0 : 1);
  if (digits == 0 || !(rest.empty() || rest == "b" || rest == "ib")) {
    throw std::invalid_argument("is not a size, such as 500M or 2G");
  }
  const int shift = prefix == std::string::npos ? 0 : bits_per_prefix * static_cast<int>(prefix + 1);
  const double bytes = std::ceil(std::ldexp(parse_number<double>(text.substr(0, digits)), shift));
  if (bytes > largest_exact_double) throw std::invalid_argument("is out of range");
  return static_cast<std::size_t>(bytes);
}

double as_printed(float number) { return std::isfinite(number) ? parse_real(fmt::format("{}", number)) : number; }

}  // namespace trellis::io

#pragma once

#include <command/subcommand.hpp>
#include <io/messages.hpp>
#include <io/split.hpp>
#include <io/text.hpp>
#include <simulate/settings.hpp>

/// Options whose value is several numbers.
namespace trellis::command {

/// `form` shows what the option takes, for the message.
inline std::vector<double> parse_numbers(std::string_view text, char separator, const std::string& form) {
  std::vector<double> numbers;
  for (const std::string& word : io::split(text, separator)) {
    try {
      numbers.push_back(word == "inf" ? HUGE_VAL : io::parse_number<double>(word));
    } catch (const std::invalid_argument& error) {
      throw UsageError{form + ", but " + io::excerpt(word) + " " + error.what()};
    }
  }
  return numbers;
}

/// LOW:HIGH, or one number for both.
inline Interval parse_interval(std::string_view text, const std::string& option) {
  const std::string form = option + " takes a number or LOW:HIGH";
  const std::vector<double> numbers = parse_numbers(text, ':', form);
  if (numbers.size() > 2) throw UsageError{form + ", not " + io::excerpt(text)};
  return {numbers.front(), numbers.back()};
}

/// LOW:HIGH, or the largest |eta|.
inline Interval parse_eta_range(std::string_view text) {
  Interval eta = parse_interval(text, "--eta");
  if (text.find(':') == std::string_view::npos) eta.low = -eta.high;
  if (eta.low >= eta.high) throw UsageError{"--eta must be above 0, or LOW:HIGH with LOW below HIGH"};
  return eta;
}

}  // namespace trellis::command

#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <tracking/describe.hpp>
#include <tracking/v0.hpp>
#include <vector>

namespace trellis::io {

struct InputSettings {
  std::string triggers{}, peripheral_triggers{}, vertices{};
  bool estimate_beam = false;
};

struct OutputSettings {
  bool covariances = false, residuals = false, millepede = false, v0s = false;

  /// Whether a file is made from the hits as well as from the result.
  [[nodiscard]] bool needs_hits() const { return residuals || millepede; }
  /// Whether a file needs all of the result at once, which a stream never has.
  [[nodiscard]] bool needs_whole_result() const { return needs_hits() || v0s; }
};

/// The library's settings, and those that only the command has.
struct RunSettings {
  Settings tracker{};
  InputSettings input{};
  OutputSettings output{};
  V0Settings v0s{};
};

/// One setting, whatever its type. It refers to the RunSettings that it was listed from.
struct Setting {
  std::string section;  ///< "fit", "passes.2", or empty
  Description description;
  std::string allowed;  ///< its range or choices, in words
  std::function<nlohmann::ordered_json()> get;
  /// Takes a list as items separated by commas. Throws std::invalid_argument with a cause that reads on from the text.
  std::function<void(std::string_view)> set;

  [[nodiscard]] std::string key() const { return section + (section.empty() ? "" : ".") += description.name; }
};

/// Every setting, section by section.
std::vector<Setting> list_settings(RunSettings& settings);

/// Sets one by its key, such as "passes.2.min_pt"; "passes" is their number. Throws std::invalid_argument, naming it.
void assign(RunSettings& settings, std::string_view key, std::string_view value);

/// Every value by its key.
nlohmann::ordered_json to_json(RunSettings settings);

}  // namespace trellis::io

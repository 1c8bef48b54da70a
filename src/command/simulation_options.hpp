#pragma once

#include <algorithm>
#include <cctype>
#include <command/subcommand.hpp>
#include <map>
#include <simulate/settings.hpp>
#include <utility>

namespace trellis::command {

/// The options for the numbers and switches of the simulator.
class SimulationOptions {
 public:
  explicit SimulationOptions(SimulationSettings defaults = {}) : settings_{std::move(defaults)} {}

  /// For the seed, and for the settings whose name `is_offered` accepts.
  void add_to(std::vector<Option>& options, bool (*is_offered)(std::string_view)) {
    options.push_back({"--seed", &settings_.seed, "The same seed and settings give the same particles and hits"});
    describe_simulation(
        settings_, [&]<class Value>(std::string name, const std::string& help, Value& value, double, double) {
          if (!is_offered(name)) return;
          std::ranges::replace(name, '_', '-');
          if constexpr (std::is_same_v<Value, bool>) {
            // A switch is a flag that reverses its default.
            const std::string negated = "Do not " + (static_cast<char>(std::tolower(help[0])) + help.substr(1));
            options.push_back({(value ? "--no-" : "--") + name, &reversed_[&value], value ? negated : help});
          } else {
            options.push_back({"--" + name, &value, help});
          }
        });
  }

  [[nodiscard]] SimulationSettings settings() {
    for (auto& [value, reversed] : reversed_) *value = *value != std::exchange(reversed, false);
    return settings_;
  }

 private:
  SimulationSettings settings_;
  std::map<bool*, bool> reversed_;
};

}  // namespace trellis::command

#pragma once

#include <command/subcommand.hpp>
#include <io/run_settings.hpp>

namespace trellis::command {

/// The options that choose the settings. Each overrides those before it.
class SettingsOptions {
 public:
  void add_to(std::vector<Option>& options);
  [[nodiscard]] io::RunSettings settings() const;

 private:
  std::string preset_ = "default";
  std::filesystem::path file_;
  std::vector<std::string> assignments_;
  std::string max_memory_;
};

}  // namespace trellis::command

#pragma once

#include <command/subcommand.hpp>
#include <io/run_settings.hpp>

namespace trellis::command {

/// For the option --threads.
inline void check_threads(std::optional<int> threads) {
  constexpr int most_threads = 1024;  // more is a slip of the finger
  if (threads && (*threads < 1 || *threads > most_threads))
    throw UsageError{"--threads must be from 1 to " + std::to_string(most_threads)};
}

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

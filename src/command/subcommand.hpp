#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

/// A subcommand is one file in this folder, with a class derived from Subcommand and a constant
/// `Register<Class> registered`.
/// It lists its options as data, so that only command_line.cpp pays for compiling CLI11.
namespace trellis::command {

enum class ExitStatus { success = 0, bad_input = 1, bad_usage = 2, frames_skipped = 3, warned = 4 };

/// Ends the command with ExitStatus::bad_usage. Any other exception ends it with ExitStatus::bad_input.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string name;  ///< "-o,--output", or "SAMPLE" for a positional argument
  /// Where the value goes. What it holds beforehand is the default, and a bool makes a flag.
  std::variant<bool*, int*, std::uint64_t*, float*, double*, std::string*, std::filesystem::path*, std::optional<int>*,
               std::optional<std::uint64_t>*, std::optional<float>*, std::optional<double>*, std::vector<std::string>*>
      target;
  std::string help;
  bool required = false;
  std::vector<std::string> choices{};
};

struct Usage {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<std::string> examples;  ///< whole command lines
};

class Subcommand {
 public:
  virtual ~Subcommand() = default;

  /// The options point into this object, and are filled in before run() is called.
  virtual Usage usage() = 0;
  virtual ExitStatus run() = 0;
};

inline std::vector<std::unique_ptr<Subcommand>>& subcommands() {
  static std::vector<std::unique_ptr<Subcommand>> all;
  return all;
}

template <class Derived>
struct Register {
  Register() { subcommands().push_back(std::make_unique<Derived>()); }
};

/// The version of Trellis and of Kokkos, and the back end.
std::string version();

}  // namespace trellis::command

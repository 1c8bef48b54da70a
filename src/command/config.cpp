#include <fmt/core.h>

#include <command/settings_options.hpp>
#include <io/settings_file.hpp>

namespace trellis::command {
namespace {

class Config : public Subcommand {
 public:
  Usage usage() override {
    Usage usage{"config",
                "Print every setting, with its unit and meaning, as TOML",
                {},
                {"trellis config --preset thorough > mine.toml", "trellis config --config mine.toml --set passes=2"}};
    settings_.add_to(usage.options);
    return usage;
  }

  ExitStatus run() override {
    fmt::print("{}", io::format_settings(settings_.settings()));
    return ExitStatus::success;
  }

 private:
  SettingsOptions settings_;
};

const Register<Config> registered;

}  // namespace
}  // namespace trellis::command

#include <command/settings_options.hpp>
#include <io/messages.hpp>
#include <io/settings_file.hpp>

namespace trellis::command {

void SettingsOptions::add_to(std::vector<Option>& options) {
  const std::vector<std::string> presets(preset_names.begin(), preset_names.end());
  options.insert(options.end(),
                 {{.name = "--preset", .target = &preset_, .help = "The settings to start from", .choices = presets},
                  {"--config", &file_, "A TOML file of settings, as `trellis config` prints them"},
                  {"--set", &assignments_, "KEY=VALUE changes one setting; may be repeated"},
                  {"--max-memory", &max_memory_, "Most working memory of the tracker, such as 500M"}});
}

io::RunSettings SettingsOptions::settings() const {
  io::RunSettings settings{preset(preset_)};
  if (!file_.empty()) io::read_settings(file_, settings);
  try {
    for (const std::string& assignment : assignments_) {
      const std::size_t equals = assignment.find('=');
      if (equals == std::string::npos) throw UsageError{"--set needs KEY=VALUE, not " + io::excerpt(assignment)};
      std::string value = assignment.substr(equals + 1);
      if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"')) {
        value = value.substr(1, value.size() - 2);
      }
      io::assign(settings, assignment.substr(0, equals), value);
    }
    if (!max_memory_.empty()) io::assign(settings, "max_memory", max_memory_);
  } catch (const std::invalid_argument& error) {
    throw UsageError{error.what()};
  }
  validate(settings.tracker);
  return settings;
}

}  // namespace trellis::command

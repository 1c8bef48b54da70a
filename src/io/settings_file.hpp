#pragma once

#include <filesystem>
#include <io/run_settings.hpp>
#include <string>

namespace trellis::io {

inline constexpr int settings_format_version = 1;

/// Changes the settings that a TOML file names. `[[passes]]` tables replace all passes; `[passes.2]` changes one.
void read_settings(const std::filesystem::path& file, RunSettings& settings);

/// Every setting with its unit, meaning and range, as TOML that read_settings takes.
std::string format_settings(RunSettings settings);

}  // namespace trellis::io

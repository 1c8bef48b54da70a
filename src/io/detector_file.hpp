#pragma once

#include <filesystem>
#include <geometry/geometry.hpp>
#include <string>

namespace trellis::io {

/// The version of detector.json, and with it of the sample's tables.
inline constexpr int sample_format_version = 1;

/// Reads and validates a detector.json.
Geometry read_detector(const std::filesystem::path& file);

/// The files of the maps that a detector.json names.
std::vector<std::filesystem::path> map_files_of(const std::filesystem::path& file);

/// The text of a detector.json. It only names the maps, which write_detector puts beside it.
std::string format_detector(const Geometry& geometry);
void write_detector(const std::filesystem::path& file, const Geometry& geometry);

}  // namespace trellis::io

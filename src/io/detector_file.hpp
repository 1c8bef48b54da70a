#pragma once

#include <filesystem>
#include <geometry/geometry.hpp>
#include <string>

namespace trellis::io {

/// The version of detector.json, and with it of the sample's tables.
inline constexpr int sample_format_version = 1;

/// Reads and validates a detector.json.
Geometry read_detector(const std::filesystem::path& file);

/// The text of a detector.json.
std::string format_detector(const Geometry& geometry);
void write_detector(const std::filesystem::path& file, const Geometry& geometry);

}  // namespace trellis::io

#pragma once

#include <cstdint>
#include <filesystem>
#include <geometry/geometry.hpp>
#include <io/files.hpp>
#include <map>
#include <string>

namespace trellis::io {

/// The version of detector.json, and with it of the sample's tables.
inline constexpr int sample_format_version = 1;

/// How a file says where the sensors lie on either side of a barrel's radius or a disk's z.
enum class Envelope : std::uint8_t {
  bounds,  ///< r_min and r_max, or z_min and z_max, which other programs read
  depths,  ///< depth_inward and depth_outward, so that editing the radius or z alone moves the layer
};

/// The files of the maps that a detector.json names, by their keys, and that of its "modules".
std::map<std::string, std::filesystem::path> map_files_of(const std::filesystem::path& file);

/// The text of a detector.json. It only names the maps, after a prefix. write_detector puts those beside it, and the
/// modules.
std::string format_detector(const Geometry& geometry, Envelope envelope = Envelope::bounds,
                            const std::string& map_prefix = {});

}  // namespace trellis::io

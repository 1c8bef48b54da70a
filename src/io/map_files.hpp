#pragma once

#include <filesystem>
#include <geometry/maps.hpp>

/// Maps as tables, with a row for each point of a regular grid, in any order.
namespace trellis::io {

FieldMap read_field_map(const std::filesystem::path& file);
void write_field_map(const std::filesystem::path& file, const FieldMap& map);

MaterialMap read_material_map(const std::filesystem::path& file);
void write_material_map(const std::filesystem::path& file, const MaterialMap& map);

}  // namespace trellis::io

#pragma once

#include <filesystem>
#include <io/run_settings.hpp>
#include <tracking/result.hpp>

namespace trellis::io {

/// Writes tracks.csv, vertices.csv and seed_vertices.csv into a folder that exists.
void write_result_tables(const std::filesystem::path& folder, const Result& result, const OutputSettings& settings);

}  // namespace trellis::io

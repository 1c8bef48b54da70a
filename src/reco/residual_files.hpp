#pragma once

#include <filesystem>
#include <io/run_settings.hpp>
#include <span>
#include <tracking/hit.hpp>
#include <tracking/result.hpp>

namespace trellis::reco {

/// Writes residuals.csv and mille.bin into a folder that exists, if the settings ask for them.
void write_residual_files(const std::filesystem::path& folder, const Geometry& geometry,
                          const io::RunSettings& settings, std::span<const Hit> hits, const Result& result);

}  // namespace trellis::reco

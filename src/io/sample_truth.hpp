#pragma once

#include <cstdint>
#include <filesystem>
#include <io/sample.hpp>
#include <tracking/hit.hpp>
#include <vector>

namespace trellis {

inline constexpr double primary_distance = 1;  // mm; takes in most charm and beauty daughters

namespace io {

struct HitTruth {
  std::vector<std::uint64_t> particles{};  ///< for each hit
  std::size_t rows_without_hit = 0;
};

/// Reads a table of hit_id and particle_id, which must have one row for each of `hits`.
HitTruth read_truth(const std::filesystem::path& file, std::span<const Hit> hits);

/// Writes a whole sample into a folder that exists, such as OutputFolder::path().
void write_labelled_files(const std::filesystem::path& folder, const LabelledSample& sample,
                          HitsFormat format = HitsFormat::gzipped_csv);

}  // namespace io
}  // namespace trellis

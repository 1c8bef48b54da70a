#pragma once

#include <filesystem>
#include <geometry/geometry.hpp>
#include <span>
#include <tracking/hit.hpp>
#include <vector>

namespace trellis::io {

/// What reconstruction reads of a sample folder.
struct Sample {
  Geometry geometry;
  std::vector<Hit> hits;
};

/// The one of hits.csv, hits.csv.gz and hits.bin that a sample folder has.
std::filesystem::path find_hits(const std::filesystem::path& folder);

/// Reads detector.json and the hits, and refuses hits that do not belong to that detector. It opens no truth file.
Sample read_sample(const std::filesystem::path& folder);

enum class HitsFormat { csv, gzipped_csv, binary };

/// Writes detector.json and the hits into a folder that exists, such as OutputFolder::path(). Numbers are exact.
void write_sample(const std::filesystem::path& folder, const Geometry& geometry, std::span<const Hit> hits,
                  HitsFormat format = HitsFormat::gzipped_csv);

}  // namespace trellis::io

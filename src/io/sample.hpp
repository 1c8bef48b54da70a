#pragma once

#include <filesystem>
#include <functional>
#include <geometry/geometry.hpp>
#include <io/files.hpp>
#include <io/id_set.hpp>
#include <io/sample_formats.hpp>
#include <memory>
#include <optional>
#include <span>
#include <tracking/hit.hpp>
#include <vector>

namespace trellis::io {

class StoredCalibration;

/// The one of hits.csv, hits.csv.gz and hits.bin that a sample folder has.
std::filesystem::path find_hits(const std::filesystem::path& folder);

bool has_hits(const std::filesystem::path& folder);

/// About how many hits such a file holds, from its size.
std::uintmax_t estimate_hits(const std::filesystem::path& file);

/// Reads detector.json, and then the hits in portions. It refuses hits that do not belong to that detector and, at the
/// latest with the last portion, a repeated id. It opens no truth file.
class SampleReader {
 public:
  explicit SampleReader(const std::filesystem::path& folder, int threads = 1,
                        const StoredCalibration* calibration = nullptr);

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  /// Fills `hits` with the next ones, and returns their number, which is less only at the end.
  std::size_t read(std::span<Hit> hits);
  /// All hits, whatever was read before.
  std::vector<Hit> read_all();

  /// The share of the file that has been read.
  [[nodiscard]] double progress() const { return file_->progress(); }

 private:
  [[nodiscard]] std::unique_ptr<HitFile> open() const;
  void read_again(const std::function<void(std::span<const Hit>)>& take) const;
  [[nodiscard]] bool ids_rise(std::span<const Hit> hits) const;
  void keep_ids(std::span<const Hit> hits);
  void check_ids();

  std::filesystem::path path_;
  Geometry geometry_;
  int threads_;
  std::unique_ptr<HitFile> file_;
  std::uint64_t hits_read_ = 0, last_id_ = 0;
  std::optional<IdSet> ids_;  ///< needed only once an id has not risen
};

/// Writes detector.json and the hits into a folder that exists, such as OutputFolder::path(). Numbers are exact.
void write_sample_files(const std::filesystem::path& folder, const Geometry& geometry, std::span<const Hit> hits,
                        HitsFormat format = HitsFormat::gzipped_csv);

}  // namespace trellis::io

#pragma once

#include <filesystem>
#include <io/run_settings.hpp>
#include <io/table_format.hpp>
#include <optional>
#include <string>
#include <tracking/beam.hpp>
#include <tracking/digit_counters.hpp>
#include <tracking/result.hpp>
#include <vector>

namespace trellis::io {

/// The version of summary.json, and with it of the result's tables.
inline constexpr int result_format_version = 1;

/// Enough to tell whether a file has changed, without reading it.
struct FileStamp {
  explicit FileStamp(const std::filesystem::path& file);

  std::string path;
  std::uintmax_t bytes = 0;
  std::int64_t modified = 0;
};

/// All that decides a result.
struct Provenance {
  std::string program;
  std::vector<FileStamp> inputs;
  RunSettings settings;
  TableFormat format = TableFormat::csv;
};

/// What a result holds besides its rows, summed over its parts.
struct Totals {
  std::size_t tracks = 0, vertices = 0, seed_vertices = 0;
  Counters counters{};
  std::vector<SkippedFrame> skipped{};
  Health health{};

  void add(const Result& part);
};

/// What is known of a run besides its tables.
struct RunReport {
  Provenance provenance;
  std::string sample{}, detector{}, topology{};
  std::optional<BeamEstimate> beam_estimate{};
  int threads = 1, repeats = 1;
  bool streamed = false;
  std::size_t hits = 0;
  std::optional<DigitCounters> digits{};  ///< if the hits were made from digits
  std::optional<std::size_t> v0s{};       ///< if they were looked for
  Totals totals{};
  Checksums tables{};
  std::vector<std::string> warnings{};  ///< the likeliest cause first
  double read_seconds = 0, write_seconds = 0;
  double reconstruct_seconds = 0;  ///< of the fastest repeat
};

/// The keys "bz", "layer_positions", "beam" and, with an estimate, "beam_estimate".
nlohmann::ordered_json geometry_summary(const Geometry& geometry, const std::optional<BeamEstimate>& estimate);

/// The geometry has the beam that was used.
void write_summary(const std::filesystem::path& folder, const RunReport& report, const Geometry& geometry);

/// The keys that a Result alone can fill.
void write_short_summary(const std::filesystem::path& folder, const Totals& totals, const Checksums& tables,
                         TableFormat format);

/// The warnings of a folder's result, if it has this provenance, whole tables and no skipped frame. Otherwise nothing.
std::optional<std::vector<std::string>> warnings_if_complete(const std::filesystem::path& folder,
                                                             const Provenance& provenance);

}  // namespace trellis::io

#pragma once

#include <filesystem>
#include <io/csv_writer.hpp>
#include <io/run_settings.hpp>
#include <tracking/result.hpp>

namespace trellis::io {

/// Writes tracks.csv, vertices.csv and seed_vertices.csv into a folder that exists.
class ResultTables {
 public:
  ResultTables(const std::filesystem::path& folder, const OutputSettings& settings);

  /// Adds the result of a later stretch of time.
  void append(const Result& part);
  /// Must be called: only then are the files complete.
  void close();

 private:
  void append_tracks(const Result& part);

  OutputSettings settings_;
  CsvWriter tracks_, vertices_, seed_vertices_;
};

}  // namespace trellis::io

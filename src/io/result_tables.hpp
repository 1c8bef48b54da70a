#pragma once

#include <filesystem>
#include <io/npy_header.hpp>
#include <io/run_settings.hpp>
#include <io/table_writer.hpp>
#include <optional>
#include <tracking/hit.hpp>
#include <tracking/result.hpp>

namespace trellis::io {

/// Writes the tables of a result into a folder that exists. Their bytes do not depend on the number of threads.
class ResultTables {
 public:
  ResultTables(const std::filesystem::path& folder, const OutputSettings& settings,
               TableFormat format = TableFormat::csv, int threads = 1);

  /// Adds the result of a later stretch of time. It is no longer needed afterwards, though writing may go on.
  void append(const Result& part);
  /// The same for the hits that were made from digits. The first call adds their table.
  void append_clusters(std::span<const Hit> hits, std::span<const Module> modules);
  /// Adds the table of the V0s of a result that was appended whole.
  void add_v0s(std::span<const V0> v0s);
  /// Must be called: only then are the files complete.
  Checksums close();

 private:
  struct Table {
    std::string name;
    NpyHeader layout;  ///< its columns, and its rows so far
    TableWriter writer;
  };

  [[nodiscard]] Table open(const std::filesystem::path& folder, const std::string& table,
                           std::vector<NpyField> columns) const;
  [[nodiscard]] std::string header_of(const NpyHeader& layout) const;
  void append_rows(Table& table, std::size_t count, const auto& row_at) const;
  void append_tracks(const Result& part);
  void append_hit_ids(const Result& part, Table& table);
  void append_vertices(Table& table, const std::vector<Vertex>& vertices) const;

  std::filesystem::path folder_;
  OutputSettings settings_;
  TableFormat format_;
  int threads_;
  Table tracks_, vertices_, seed_vertices_;
  std::optional<Table> hit_ids_;  ///< only beside tracks.npy
  std::optional<Table> clusters_, v0s_;
  std::vector<std::int64_t> first_hits_;  ///< of the tracks of one part
};

}  // namespace trellis::io

#pragma once

#include <io/npy_reader.hpp>
#include <io/table_format.hpp>
#include <io/table_reader.hpp>
#include <span>

/// Goes through the rows of a result's tables, in either format. A visitor gets a TableReader or an NpyReader.
namespace trellis::io {

/// Calls `visit(reader)` on each row.
void for_each_row(const std::filesystem::path& file, const std::vector<std::string_view>& required, const auto& visit) {
  const auto go_through = [&](auto table) {
    while (table.next()) visit(table);
  };
  is_npy(file) ? go_through(NpyReader{file, required}) : go_through(TableReader{file, required});
}

/// Calls `visit(reader, hit_ids)` on each track of a result folder.
void for_each_track(const std::filesystem::path& folder, const auto& visit) {
  const std::optional<std::filesystem::path> file = find_result_table(folder, "tracks");
  if (!file) throw InputError{folder / "tracks.csv", "there is no such file, plain or gzipped, nor a tracks.npy"};
  if (!is_npy(*file)) {
    TableReader table{*file, {"track_id", "q", "pt", "eta", "phi", "d0", "z0", "hit_ids"}};
    while (table.next()) visit(table, table.ids(table.column("hit_ids")));
    return;
  }
  NpyReader table{*file, {"track_id", "q", "pt", "eta", "phi", "d0", "z0", "first_hit", "n_hits"}};
  const std::vector<std::uint64_t> ids = read_npy_ids(folder / "hit_ids.npy");
  while (table.next()) {
    const auto first = table.get<std::uint64_t>(table.column("first_hit"));
    const auto count = table.get<std::uint64_t>(table.column("n_hits"));
    if (first > ids.size() || count > ids.size() - first) table.fail("its hits lie beyond the end of hit_ids.npy");
    visit(table, std::span{ids}.subspan(first, count));
  }
}

}  // namespace trellis::io

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <io/csv_writer.hpp>
#include <io/limits.hpp>
#include <io/messages.hpp>
#include <io/sample_formats.hpp>
#include <io/table_reader.hpp>

namespace trellis::io {
namespace {

TableReader open_hits(const std::filesystem::path& file) { return {file, {"hit_id", "layer", "x", "y", "z"}}; }

/// Rather too many than too few: pages that are never touched cost nothing, while growing copies every hit.
std::size_t guess_rows(const std::filesystem::path& file) {
  constexpr std::size_t plain_row_bytes = 30, gzipped_row_bytes = 10, most_rows = 1 << 24;
  const std::size_t row_bytes = file.extension() == ".gz" ? gzipped_row_bytes : plain_row_bytes;
  return is_regular_file(file) ? std::min<std::size_t>(file_size(file) / row_bytes, most_rows) : 0;
}

/// An extra column is harmless, unless it is an absent one under another name.
void warn_of_unused_columns(const TableReader& table) {
  const std::vector<std::string> known{"hit_id", "layer", "rof",    "x",       "y",
                                       "z",      "alpha", "stereo", "sigma_u", "sigma_v"};
  std::vector<std::string> unused;
  bool suspect = !table.find_column("rof") || !table.find_column("alpha");
  for (const std::string& name : table.names()) {
    if (name.empty() || std::ranges::count(known, name) > 0) continue;
    unused.push_back(excerpt(name));
    suspect = suspect || closest(name, known);
  }
  if (unused.empty() || !suspect) return;
  warn(
      fmt::format("{}: columns not used: {}; those of a hit are {}", table.path().string(), join(unused), join(known)));
}

/// Lines are not kept for the sake of one message, so the file is read again.
[[noreturn]] void refuse_repeated_id(const std::filesystem::path& file, std::uint64_t id, RepeatedId rows) {
  TableReader table = open_hits(file);
  std::int64_t first_line = 0;
  for (std::size_t row = 0; row <= rows.second && table.next(); ++row) {
    if (row == rows.first) first_line = table.line();
  }
  table.fail(fmt::format("hit_id {} is repeated; it is also on line {}", id, first_line));
}

}  // namespace

std::vector<Hit> read_csv_hits(const std::filesystem::path& file, const Geometry& geometry) {
  TableReader table = open_hits(file);
  warn_of_unused_columns(table);
  const Column id = table.column("hit_id"), layer = table.column("layer");
  const Column x = table.column("x"), y = table.column("y"), z = table.column("z");
  const auto frame = table.find_column("rof"), alpha = table.find_column("alpha"), stereo = table.find_column("stereo");
  const auto sigma_u = table.find_column("sigma_u"), sigma_v = table.find_column("sigma_v");
  const auto zero_if_blank = [&](std::optional<Column> column) {
    return column && !table.text(*column).empty() ? table.get<float>(*column) : 0;
  };

  const HitCheck check{geometry};
  std::vector<Hit> hits;
  hits.reserve(guess_rows(file));
  while (table.next()) {
    if (hits.size() == limits::hits) table.fail(fmt::format("more than the limit of {} hits", limits::hits));
    Hit& hit = hits.emplace_back();
    hit.id = table.get<std::uint64_t>(id);
    hit.layer = table.get<int>(layer);
    hit.frame = table.get<std::int64_t>(frame, 0);
    hit.x = table.get<float>(x);
    hit.y = table.get<float>(y);
    hit.z = table.get<float>(z);
    hit.alpha = table.get<float>(alpha, 0);
    hit.stereo = zero_if_blank(stereo);
    hit.sigma_u = zero_if_blank(sigma_u);
    hit.sigma_v = zero_if_blank(sigma_v);
    if (!check.accepts(hit)) table.fail(check.cause(hit));
    if (!alpha && geometry.layers[hit.layer].kind == LayerKind::barrel) hit.alpha = std::atan2(hit.y, hit.x);
  }
  if (const auto rows = find_repeated_id(hits)) refuse_repeated_id(file, hits[rows->first].id, *rows);
  return hits;
}

void write_csv_hits(const std::filesystem::path& file, std::span<const Hit> hits) {
  const bool own_errors =
      std::ranges::any_of(hits, [](const Hit& hit) { return hit.sigma_u != 0 || hit.sigma_v != 0 || hit.stereo != 0; });
  std::vector<std::string> columns{"hit_id", "layer", "rof", "x", "y", "z", "alpha"};
  if (own_errors) columns.insert(columns.end(), {"sigma_u", "sigma_v", "stereo"});
  CsvWriter table{file, columns};
  for (const Hit& hit : hits) {
    table.fields(hit.id, hit.layer, hit.frame, hit.x, hit.y, hit.z, hit.alpha);
    if (own_errors) table.fields(hit.sigma_u, hit.sigma_v, hit.stereo);
    table.end_row();
  }
  table.close();
}

}  // namespace trellis::io

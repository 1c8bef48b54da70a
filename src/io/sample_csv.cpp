#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <io/csv_writer.hpp>
#include <io/messages.hpp>
#include <io/parallel.hpp>
#include <io/sample_formats.hpp>
#include <io/table_reader.hpp>
#include <utility>

namespace trellis::io {
namespace {

TableReader open_hits(const std::filesystem::path& file) { return {file, {"hit_id", "layer", "x", "y", "z"}}; }

class CsvHits final : public HitFile {
 public:
  CsvHits(const std::filesystem::path& file, const Geometry& geometry)
      : table_{open_hits(file)}, check_{geometry}, barrels_{count_layers(geometry).barrels} {}

  std::size_t read(std::span<Hit> hits, int threads) override {
    std::size_t count = 0;
    while (count < hits.size() && table_.has_more()) {
      if (threads > 1 && table_.can_split()) {
        count += read_parts(hits.subspan(count), threads);
      } else if (table_.next()) {
        hits[count++] = parse(table_);
      }
    }
    return count;
  }
  void skip(std::uint64_t hits) override {
    while (hits > 0 && table_.next()) --hits;
  }

  [[nodiscard]] double progress() const override { return table_.progress(); }
  [[nodiscard]] std::string place() const override { return fmt::format("on line {}", table_.line()); }
  [[noreturn]] void fail(const std::string& cause) const override { table_.fail(cause); }

 private:
  /// Each part has a place for a hit on each of its lines. Blank lines leave gaps, which are closed afterwards.
  std::size_t read_parts(std::span<Hit> hits, int threads) {
    constexpr std::size_t part_lines = 1024;      // stay in cache
    constexpr std::size_t parts_per_thread = 64;  // enough to share evenly
    const std::size_t parts = std::min(count_pieces(hits.size(), part_lines), parts_per_thread * threads);
    std::vector<std::optional<TableReader>> tables(parts);
    std::vector<std::size_t> counts(parts);
    const auto cut = [&](std::size_t part) {
      tables[part] = table_.split_off(piece_of(hits, part, part_lines).size());
    };
    const auto parse_part = [&](std::size_t part) {
      TableReader table = *std::exchange(tables[part], std::nullopt);
      std::size_t count = 0;
      while (table.next()) hits[part * part_lines + count++] = parse(table);
      counts[part] = count;
    };
    parallel_for(threads, parts, parse_part, cut);

    std::size_t count = 0;
    for (std::size_t part = 0; part < parts; count += counts[part++]) {
      if (count < part * part_lines) std::ranges::copy(hits.subspan(part * part_lines, counts[part]), &hits[count]);
    }
    return count;
  }

  [[nodiscard]] Hit parse(const TableReader& table) const {
    const auto zero_if_blank = [&](std::optional<Column> column) {
      return column && !table.text(*column).empty() ? table.get<float>(*column) : 0;
    };
    Hit hit;
    hit.id = table.get<std::uint64_t>(id_);
    hit.layer = table.get<int>(layer_);
    hit.frame = table.get<std::int64_t>(frame_, 0);
    hit.x = table.get<float>(x_);
    hit.y = table.get<float>(y_);
    hit.z = table.get<float>(z_);
    hit.alpha = table.get<float>(alpha_, 0);
    hit.stereo = zero_if_blank(stereo_);
    hit.sigma_u = zero_if_blank(sigma_u_);
    hit.sigma_v = zero_if_blank(sigma_v_);
    if (!check_.accepts(hit)) table.fail(check_.cause(hit));
    if (!alpha_ && hit.layer < barrels_) hit.alpha = std::atan2(hit.y, hit.x);
    return hit;
  }

  TableReader table_;
  HitCheck check_;
  int barrels_;  ///< they come first among the layers
  Column id_ = table_.column("hit_id"), layer_ = table_.column("layer");
  Column x_ = table_.column("x"), y_ = table_.column("y"), z_ = table_.column("z");
  std::optional<Column> frame_ = table_.find_column("rof");
  std::optional<Column> alpha_ = table_.find_column("alpha"), stereo_ = table_.find_column("stereo");
  std::optional<Column> sigma_u_ = table_.find_column("sigma_u"), sigma_v_ = table_.find_column("sigma_v");
};

}  // namespace

std::unique_ptr<HitFile> open_csv_hits(const std::filesystem::path& file, const Geometry& geometry) {
  return std::make_unique<CsvHits>(file, geometry);
}

void warn_of_unused_columns(const std::filesystem::path& file) {
  const TableReader table = open_hits(file);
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

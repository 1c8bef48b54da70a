#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <io/csv_writer.hpp>
#include <io/parallel.hpp>
#include <io/sample_formats.hpp>
#include <io/table_reader.hpp>
#include <utility>

namespace trellis::io {
namespace {

/// A module can stand in for the layer, and local coordinates for the global ones.
TableReader open_hits(const std::filesystem::path& file, const Geometry& geometry) {
  if (!geometry.modules.empty()) return {file, {"hit_id"}};
  return {file, {"hit_id", "layer", "x", "y", "z"}};
}

class CsvHits final : public HitFile {
 public:
  CsvHits(const std::filesystem::path& file, const Geometry& geometry)
      : table_{open_hits(file, geometry)},
        check_{geometry},
        barrels_{count_layers(geometry).barrels},
        modules_{geometry.modules},
        index_{modules_} {}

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
    Hit hit;
    hit.id = table.get<std::uint64_t>(id_);
    if (module_) read_module(table, hit);
    hit.layer = layer_ ? table.get<int>(*layer_) : modules_[hit.module].layer;
    hit.frame = table.get<std::int64_t>(frame_, 0);
    const auto coordinate = [&](int axis) { return table.get<float>(coordinates_[axis]); };
    const auto [x, y, z] = is_local_ ? modules_[hit.module].point_at(coordinate(0), coordinate(1))
                                     : std::array{coordinate(0), coordinate(1), coordinate(2)};
    hit.x = x;
    hit.y = y;
    hit.z = z;
    hit.alpha = table.get<float>(alpha_, 0);
    hit.stereo = table.get_unless_blank(stereo_, 0.F);
    hit.sigma_u = table.get_unless_blank(sigma_u_, 0.F);
    hit.sigma_v = table.get_unless_blank(sigma_v_, 0.F);
    if (!check_.accepts(hit)) table.fail(check_.cause(hit));
    if (!alpha_ && hit.module < 0 && hit.layer < barrels_) hit.alpha = std::atan2(hit.y, hit.x);
    return hit;
  }

  void read_module(const TableReader& table, Hit& hit) const {
    if (!table.has_value(module_) && layer_ && !is_local_) return;
    const auto id = table.get<std::uint64_t>(*module_);
    const std::optional<int> module = index_.find(id);
    if (!module) table.fail(ModuleIndex::unknown(id));
    hit.module = *module;
    const auto size = [&](std::optional<Column> column) {
      const int pixels = table.get_unless_blank(column, 0);
      if (pixels < 0 || pixels > max_pixels_along) table.fail("size_u and size_v must be from 0 to 65535 pixels");
      return static_cast<std::uint16_t>(pixels);
    };
    hit.size_u = size(size_u_);
    hit.size_v = size(size_v_);
  }

  [[nodiscard]] std::vector<Column> coordinate_columns() const {
    if (is_local_) return {table_.column("u"), table_.column("v")};
    return {table_.column("x"), table_.column("y"), table_.column("z")};
  }

  TableReader table_;
  HitCheck check_;
  int barrels_;  ///< they come first among the layers
  std::span<const Module> modules_;
  ModuleIndex index_;
  Column id_ = table_.column("hit_id");
  std::optional<Column> module_ = modules_.empty() ? std::nullopt : table_.find_column("module_id");
  std::optional<Column> layer_ = module_ ? table_.find_column("layer") : table_.column("layer");
  bool is_local_ = module_ && !table_.find_column("x") && table_.find_column("u");
  std::vector<Column> coordinates_ = coordinate_columns();
  std::optional<Column> size_u_ = module_ ? table_.find_column("size_u") : std::nullopt;
  std::optional<Column> size_v_ = module_ ? table_.find_column("size_v") : std::nullopt;
  std::optional<Column> frame_ = table_.find_column("rof");
  std::optional<Column> alpha_ = table_.find_column("alpha"), stereo_ = table_.find_column("stereo");
  std::optional<Column> sigma_u_ = table_.find_column("sigma_u"), sigma_v_ = table_.find_column("sigma_v");
};

}  // namespace

std::unique_ptr<HitFile> open_csv_hits(const std::filesystem::path& file, const Geometry& geometry) {
  return std::make_unique<CsvHits>(file, geometry);
}

void warn_of_unused_columns(const std::filesystem::path& file, const Geometry& geometry) {
  const TableReader table = open_hits(file, geometry);
  std::vector<std::string> known{"hit_id", "layer", "rof", "x", "y", "z", "alpha", "stereo", "sigma_u", "sigma_v"};
  const bool has_modules = !geometry.modules.empty();
  if (has_modules) known.insert(known.end(), {"module_id", "u", "v", "size_u", "size_v"});
  const bool lacks_one = !table.find_column("rof") || !table.find_column(has_modules ? "module_id" : "alpha");
  table.warn_of_unused_columns(known, "a hit", lacks_one);
}

void write_csv_hits(const std::filesystem::path& file, const Geometry& geometry, std::span<const Hit> hits) {
  const bool own_errors =
      std::ranges::any_of(hits, [](const Hit& hit) { return hit.sigma_u != 0 || hit.sigma_v != 0 || hit.stereo != 0; });
  const bool has_modules = std::ranges::any_of(hits, [](const Hit& hit) { return hit.module >= 0; });
  const bool has_sizes = has_modules && std::ranges::any_of(hits, [](const Hit& hit) { return hit.size_u > 0; });
  std::vector<std::string> columns{"hit_id", "layer", "rof", "x", "y", "z", "alpha"};
  if (own_errors) columns.insert(columns.end(), {"sigma_u", "sigma_v", "stereo"});
  if (has_modules) columns.emplace_back("module_id");
  if (has_sizes) columns.insert(columns.end(), {"size_u", "size_v"});
  CsvWriter table{file, columns};
  for (const Hit& hit : hits) {
    table.fields(hit.id, hit.layer, hit.frame, hit.x, hit.y, hit.z, hit.alpha);
    if (own_errors) table.fields(hit.sigma_u, hit.sigma_v, hit.stereo);
    if (has_modules) table.fields(hit.module < 0 ? "" : std::to_string(geometry.modules.at(hit.module).id));
    if (has_sizes) table.fields(hit.size_u, hit.size_v);
    table.end_row();
  }
  table.close();
}

}  // namespace trellis::io

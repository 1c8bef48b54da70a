#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <io/csv_writer.hpp>
#include <io/messages.hpp>
#include <io/sample_formats.hpp>
#include <io/table_reader.hpp>

namespace trellis::io {
namespace {

TableReader open_hits(const std::filesystem::path& file) { return {file, {"hit_id", "layer", "x", "y", "z"}}; }

class CsvHits final : public HitFile {
 public:
  CsvHits(const std::filesystem::path& file, const Geometry& geometry)
      : table_{open_hits(file)}, check_{geometry}, barrels_{count_layers(geometry).barrels} {}

  bool next(Hit& hit) override {
    if (!table_.next()) return false;
    hit.id = table_.get<std::uint64_t>(id_);
    hit.layer = table_.get<int>(layer_);
    hit.frame = table_.get<std::int64_t>(frame_, 0);
    hit.x = table_.get<float>(x_);
    hit.y = table_.get<float>(y_);
    hit.z = table_.get<float>(z_);
    hit.alpha = table_.get<float>(alpha_, 0);
    hit.stereo = zero_if_blank(stereo_);
    hit.sigma_u = zero_if_blank(sigma_u_);
    hit.sigma_v = zero_if_blank(sigma_v_);
    if (!check_.accepts(hit)) fail(check_.cause(hit));
    if (!alpha_ && hit.layer < barrels_) hit.alpha = std::atan2(hit.y, hit.x);
    return true;
  }

  [[nodiscard]] double progress() const override { return table_.progress(); }
  [[nodiscard]] std::string place() const override { return fmt::format("on line {}", table_.line()); }
  [[noreturn]] void fail(const std::string& cause) const override { table_.fail(cause); }

 private:
  [[nodiscard]] float zero_if_blank(std::optional<Column> column) const {
    return column && !table_.text(*column).empty() ? table_.get<float>(*column) : 0;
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

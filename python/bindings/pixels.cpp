#include <fmt/format.h>

#include <io/module_file.hpp>
#include <io/sample_digits.hpp>

#include "tables.hpp"

namespace trellis::python {

/// Rows as the files have them, with ids in the place of indices.
struct ModuleRow {
  std::uint64_t id = 0;
  int layer = 0;
  float x = 0, y = 0, z = 0, ux = 0, uy = 0, uz = 0, vx = 0, vy = 0, vz = 0;
  float half_u = 0, half_v = 0, pitch_u = 0, pitch_v = 0;
  bool dead = false;
  std::int64_t group = 0;
};

struct DigitRow {
  std::uint64_t module_id = 0;
  std::int64_t frame = 0, column = 0, row = 0;
  float charge = 0;
};

/// What a hit on a module has beyond the columns of any hit.
struct ModuleHitRow {
  std::uint64_t module_id = 0;
  bool has_module = true;
  std::uint16_t size_u = 0, size_v = 0;
  float u = 0, v = 0;
};

void describe_columns(const ModuleRow* /*row*/, auto visit) {
  using Row = ModuleRow;
  visit("module_id", &Row::id), visit("layer", &Row::layer);
  visit("x", &Row::x), visit("y", &Row::y), visit("z", &Row::z);
  visit("ux", &Row::ux), visit("uy", &Row::uy), visit("uz", &Row::uz);
  visit("vx", &Row::vx), visit("vy", &Row::vy), visit("vz", &Row::vz);
  visit("half_u", &Row::half_u), visit("half_v", &Row::half_v);
  visit("pitch_u", &Row::pitch_u), visit("pitch_v", &Row::pitch_v);
  visit("dead", &Row::dead), visit("group", &Row::group);
}

void describe_columns(const DigitRow* /*row*/, auto visit) {
  using Row = DigitRow;
  visit("module_id", &Row::module_id), visit("rof", &Row::frame);
  visit("col", &Row::column), visit("row", &Row::row), visit("charge", &Row::charge);
}

void describe_columns(const ModuleHitRow* /*row*/, auto visit) {
  using Row = ModuleHitRow;
  visit("module_id", &Row::module_id), visit("has_module", &Row::has_module);
  visit("size_u", &Row::size_u), visit("size_v", &Row::size_v), visit("u", &Row::u), visit("v", &Row::v);
}

namespace {

int module_of(const io::ModuleIndex& index, std::uint64_t id, std::size_t row) {
  const std::optional<int> module = index.find(id);
  if (!module) throw py::value_error{fmt::format("row {}: {}", row, io::ModuleIndex::unknown(id))};
  return *module;
}

py::dict module_table(const Geometry& geometry) {
  std::vector<ModuleRow> rows;
  rows.reserve(geometry.modules.size());
  for (const Module& m : geometry.modules) {
    rows.push_back({m.id, m.layer, m.centre[0], m.centre[1], m.centre[2], m.u[0], m.u[1], m.u[2], m.v[0], m.v[1],
                    m.v[2], m.half_u, m.half_v, m.pitch_u, m.pitch_v, m.dead, m.group});
  }
  return to_table(rows);
}

void write_module_table(const std::filesystem::path& file, const py::dict& table) {
  std::vector<Module> modules;
  for (const ModuleRow& r : from_table<ModuleRow>(table)) {
    modules.push_back({r.id,
                       r.layer,
                       {r.x, r.y, r.z},
                       {r.ux, r.uy, r.uz},
                       {r.vx, r.vy, r.vz},
                       r.half_u,
                       r.half_v,
                       r.pitch_u,
                       r.pitch_v,
                       r.dead,
                       r.group});
  }
  io::write_modules(file, modules);
}

void mask_pixels(Geometry& geometry, const py::dict& table) {
  for (const Digit& digit : digits_from_table(table, geometry)) geometry.hot_pixels.push_back(digit.pixel);
}

}  // namespace

std::vector<Digit> digits_from_table(const py::dict& table, const Geometry& geometry) {
  if (geometry.modules.empty()) throw py::value_error{"digits and hot pixels need a detector with modules"};
  const io::ModuleIndex index{geometry.modules};
  std::vector<Digit> digits;
  for (const auto& [module_id, frame, column, row, charge] : from_table<DigitRow>(table)) {
    const Digit digit{frame, io::pixel_at(module_of(index, module_id, digits.size()), column, row), charge};
    if (const auto fault = io::fault_of_digit(geometry, digit))
      throw py::value_error{fmt::format("row {}: the digit at col {}, row {} {}", digits.size(), column, row, *fault)};
    digits.push_back(digit);
  }
  return digits;
}

py::dict digit_table(const std::vector<Digit>& digits, const Geometry& geometry) {
  std::vector<DigitRow> rows;
  rows.reserve(digits.size());
  for (const auto& [frame, pixel, charge] : digits)
    rows.push_back({geometry.modules[pixel.module].id, frame, pixel.column, pixel.row, charge});
  return to_table(rows);
}

void put_on_modules(const py::dict& table, const Geometry& geometry, std::vector<Hit>& hits) {
  const bool is_local = !table.contains("x"), has_layer = table.contains("layer");
  const bool names_modules = table.contains("module_id") && !geometry.modules.empty();
  const std::vector<ModuleHitRow> rows = names_modules ? from_table<ModuleHitRow>(table) : std::vector<ModuleHitRow>{};
  if ((is_local || !has_layer) && !(names_modules && std::ranges::all_of(rows, &ModuleHitRow::has_module)))
    throw py::value_error{"hits need the columns 'layer', 'x', 'y' and 'z', unless all are on modules of the detector"};
  if (!names_modules) return;
  const io::ModuleIndex index{geometry.modules};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].has_module) continue;
    Hit& hit = hits[i];
    hit.module = module_of(index, rows[i].module_id, i);
    hit.size_u = rows[i].size_u;
    hit.size_v = rows[i].size_v;
    const Module& module = geometry.modules[hit.module];
    if (!has_layer) hit.layer = module.layer;
    if (is_local) std::tie(hit.x, hit.y, hit.z) = std::tuple_cat(module.point_at(rows[i].u, rows[i].v));
  }
}

py::dict hit_table(const std::vector<Hit>& hits, const Geometry& geometry) {
  py::dict table = to_table(hits);
  const auto has_module = [](const Hit& hit) { return hit.module >= 0; };
  if (geometry.modules.empty() || (!hits.empty() && std::ranges::none_of(hits, has_module))) return table;
  table["module_id"] =
      column_of(hits, [&](const Hit& hit) { return has_module(hit) ? geometry.modules[hit.module].id : 0; });
  table["size_u"] = column_of(hits, &Hit::size_u);
  table["size_v"] = column_of(hits, &Hit::size_v);
  if (!std::ranges::all_of(hits, has_module)) table["has_module"] = column_of(hits, has_module);
  return table;
}

void bind_pixels(py::module_& module) {
  module.def("module_table", &module_table);
  module.def("write_modules", &write_module_table);
  module.def("mask_pixels", &mask_pixels);
}

}  // namespace trellis::python

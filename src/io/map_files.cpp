#include <fmt/format.h>

#include <algorithm>
#include <io/csv_writer.hpp>
#include <io/map_files.hpp>
#include <io/table_reader.hpp>

namespace trellis::io {
namespace {

constexpr double spacing_tolerance = 0.01;  // of a step, for coordinates that were rounded

using ThreeColumns = std::array<std::optional<Column>, 3>;
using ThreeFloats = std::array<float, 3>;

struct GridRow {
  ThreeFloats point{}, values{};
  std::int64_t line = 0;
};

struct GridTable {
  std::array<Axis, 3> axes{};
  std::vector<ThreeFloats> values{};  ///< the last axis runs fastest
};

double step_of(const Axis& nodes) { return (double{nodes.high} - nodes.low) / std::max(nodes.count - 1, 1); }
double node_of(const Axis& nodes, int index) { return nodes.low + index * step_of(nodes); }

Axis find_axis(const TableReader& table, const std::vector<GridRow>& rows, std::size_t axis, Column column) {
  std::vector<float> nodes(rows.size());
  std::ranges::transform(rows, nodes.begin(), [&](const GridRow& row) { return row.point[axis]; });
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  const std::string& name = table.names()[column.index];
  if (nodes.size() < 2) throw InputError{table.path(), name + " needs at least two values"};
  const Axis found{nodes.front(), nodes.back(), static_cast<int>(nodes.size())};
  for (int i = 0; i < found.count; ++i) {
    if (std::abs(nodes[i] - node_of(found, i)) <= spacing_tolerance * step_of(found)) continue;
    throw InputError{table.path(), fmt::format("the values of {} are not evenly spaced, at {}", name, nodes[i])};
  }
  return found;
}

GridTable read_grid(TableReader& table, const ThreeColumns& point, const ThreeColumns& values) {
  const auto read = [&](const ThreeColumns& columns) {
    return ThreeFloats{table.get(columns[0], 0.0F), table.get(columns[1], 0.0F), table.get(columns[2], 0.0F)};
  };
  std::vector<GridRow> rows;
  while (table.next()) rows.push_back({read(point), read(values), table.line()});
  std::ranges::stable_sort(rows, {}, &GridRow::point);
  if (const auto twice = std::ranges::adjacent_find(rows, {}, &GridRow::point); twice != rows.end()) {
    throw InputError{table.path(), twice[1].line, fmt::format("the point is also on line {}", twice->line)};
  }
  GridTable grid;
  double points = 1;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    if (point[axis]) grid.axes[axis] = find_axis(table, rows, axis, *point[axis]);
    points *= grid.axes[axis].count;
  }
  if (points != static_cast<double>(rows.size())) {
    throw InputError{table.path(), fmt::format("has {} rows for a grid of {} points", rows.size(), points)};
  }
  for (const GridRow& row : rows) grid.values.push_back(row.values);
  return grid;
}

/// From the centres of the first and last cells to their outer edges.
Axis edges_of(const Axis& centres) {
  const auto half = static_cast<float>(step_of(centres) / 2);
  return {centres.low - half, centres.high + half, centres.count};
}

double centre_of(const Axis& cells, int index) {
  return cells.low + (index + 0.5) * (double{cells.high} - cells.low) / cells.count;
}

}  // namespace

FieldMap read_field_map(const std::filesystem::path& file) {
  TableReader table{file, {"z", "bz"}};
  const auto at = [&](const char* name) { return table.column(name); };
  const bool cylindrical = table.find_column("r") && !table.find_column("bx");
  GridTable grid =
      cylindrical ? read_grid(table, {at("r"), std::nullopt, at("z")}, {at("br"), table.find_column("bphi"), at("bz")})
                  : read_grid(table, {at("x"), at("y"), at("z")}, {at("bx"), at("by"), at("bz")});
  return {cylindrical, grid.axes, std::move(grid.values)};
}

void write_field_map(const std::filesystem::path& file, const FieldMap& map) {
  using Names = std::vector<std::string>;
  CsvWriter table{file, map.cylindrical ? Names{"r", "z", "br", "bphi", "bz"} : Names{"x", "y", "z", "bx", "by", "bz"}};
  const auto& [first, second, third] = map.axes;
  for (int i = 0; i < std::ssize(map.tesla); ++i) {
    table.fields(node_of(first, i / third.count / second.count));
    if (!map.cylindrical) table.fields(node_of(second, i / third.count % second.count));
    table.row(node_of(third, i % third.count), map.tesla[i][0], map.tesla[i][1], map.tesla[i][2]);
  }
  table.close();
}

MaterialMap read_material_map(const std::filesystem::path& file) {
  TableReader table{file, {"r", "z", "x0_per_mm", "g_per_cm3"}};
  const GridTable grid =
      read_grid(table, {table.column("r"), table.column("z")}, {table.column("x0_per_mm"), table.column("g_per_cm3")});
  MaterialMap map{edges_of(grid.axes[0]), edges_of(grid.axes[1])};
  for (const ThreeFloats& cell : grid.values) map.cells.push_back({cell[0], cell[1]});
  return map;
}

void write_material_map(const std::filesystem::path& file, const MaterialMap& map) {
  CsvWriter table{file, {"r", "z", "x0_per_mm", "g_per_cm3"}};
  for (int i = 0; i < std::ssize(map.cells); ++i) {
    table.row(centre_of(map.r, i / map.z.count), centre_of(map.z, i % map.z.count), map.cells[i].x0_per_mm,
              map.cells[i].g_per_cm3);
  }
  table.close();
}

}  // namespace trellis::io

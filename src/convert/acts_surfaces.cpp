#include <fmt/format.h>
#include <convert/acts_surfaces.hpp>
#include <io/input_file.hpp>

namespace trellis::acts {
namespace {

/// As detectors.csv numbers them.
std::string_view bounds_name(int type) {
  switch (type) {
    case 1:
      return "CylinderBounds";
    case 3:
      return "RadialBounds";
    case 6:
      return "RectangleBounds";
    case 7:
      return "TrapezoidBounds";
    case 11:
      return "AnnulusBounds";
    default:
      return "";
  }
}

void add_table_surfaces(const std::filesystem::path& file, Surfaces& surfaces) {
  io::TableReader table{file, {"geometry_id", "module_id", "cx", "cy", "cz"}};
  const auto columns_of = [&](std::initializer_list<const char*> names) {
    std::vector<io::Column> columns;
    for (const char* name : names) columns.push_back(table.column(name));
    return columns;
  };
  const auto read = [&](const std::vector<io::Column>& columns, std::span<double> numbers) {
    for (std::size_t i = 0; i < columns.size(); ++i) numbers[i] = table.get<double>(columns[i]);
  };
  const io::Column id = table.column("geometry_id"), module = table.column("module_id");
  const auto origin = columns_of({"cx", "cy", "cz"});
  const auto rotation =
      columns_of({"rot_xu", "rot_xv", "rot_xw", "rot_yu", "rot_yv", "rot_yw", "rot_zu", "rot_zv", "rot_zw"});
  // The oldest tables have only planes, with the numbers of a trapezoid.
  const std::optional<io::Column> type = table.find_column("bounds_type");
  const auto bounds = !type && table.find_column("module_hv")
                          ? columns_of({"module_minhu", "module_maxhu", "module_hv"})
                          : columns_of({"bound_param0", "bound_param1", "bound_param2", "bound_param3"});
  while (table.next()) {
    if (surfaces.size() >= max_modules) table.fail(fmt::format("more than the limit of {} surfaces", max_modules));
    Surface& surface = surfaces[table.get<std::uint64_t>(id)];
    surface.sensor = table.get<std::uint64_t>(module) != 0;
    read(origin, surface.origin);
    read(rotation, surface.rotation);
    std::array<double, 4> numbers{};
    read(bounds, numbers);
    surface.set_bounds(type ? bounds_name(table.get<int>(*type)) : "TrapezoidBounds", numbers);
  }
}

/// Also by its content, since ACTS writes JSON to a detector.csv.
bool holds_json(const std::filesystem::path& file) {
  if (file.extension() == ".json") return true;
  std::array<char, 64> start{};
  const std::size_t bytes = io::InputFile{file}.read(start);
  const std::string_view text = io::skip_byte_order_mark(file, {start.data(), bytes});
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size())).starts_with('{');
}

bool is_geometry_file(const std::filesystem::path& file, const std::string& prefix) {
  std::string name = (file.extension() == ".gz" ? file.stem() : file.filename()).string();
  if (name.starts_with(prefix)) name.erase(0, prefix.size());
  return name == "detectors.csv" || name == "detector.csv" || name == "detector.json" ||
         (name.find("material") != std::string::npos && name.ends_with(".json"));
}

Point rounded(const std::array<double, 3>& point) {
  return {static_cast<float>(point[0]), static_cast<float>(point[1]), static_cast<float>(point[2])};
}

}  // namespace

void Surface::set_bounds(std::string_view name, std::array<double, 4> numbers) {
  const auto set = [&](Shape kind, Local from, Local to) {
    shape = kind;
    low = from;
    high = to;
  };
  const auto [a, b, c, d] = numbers;
  if (name == "RectangleBounds") set(Shape::plane, {a, b}, {c, d});
  if (name == "TrapezoidBounds") set(Shape::plane, {-std::max(a, b), -c}, {std::max(a, b), c});
  if (name == "RadialBounds") set(Shape::ring, {a, d - c}, {b, d + c});
  if (name == "AnnulusBounds") set(Shape::ring, {a, c}, {b, d});
  if (name == "CylinderBounds") set(Shape::cylinder, {a * (d - c), -b}, {a * (d + c), b});
  if (name == "CylinderBounds") radius = a;
  if (!(low[0] < high[0] && low[1] < high[1])) shape = Shape::unknown;
}

Point Surface::point_at(const Local& local) const {
  const auto [a, b] = local;
  std::array<double, 3> own{a, b, 0};
  if (shape == Shape::ring) own = {a * std::cos(b), a * std::sin(b), 0};
  if (shape == Shape::cylinder) own = {radius * std::cos(a / radius), radius * std::sin(a / radius), b};
  std::array<double, 3> point = origin;
  for (std::size_t i = 0; i < rotation.size(); ++i) point[i / 3] += rotation[i] * own[i % 3];
  return rounded(point);
}

Hit Surface::hit_at(Local local, Local variance) const {
  constexpr double flat_variance = 1.0 / 12;  // of a flat distribution of unit width
  for (const int i : {0, 1}) {
    if (variance[i] > 0) continue;
    local[i] = middle()[i];
    variance[i] = flat_variance * (high[i] - low[i]) * (high[i] - low[i]);
  }
  // On a ring u goes around, as it does on a cylinder.
  if (shape == Shape::ring) variance = {local[0] * local[0] * variance[1], variance[0]};
  const auto [x, y, z] = point_at(local);
  Hit hit{.x = x - static_cast<float>(origin[0]), .y = y - static_cast<float>(origin[1])};
  if (shape != Shape::plane) convert::face_axis(hit, shape == Shape::ring ? LayerKind::disk : LayerKind::barrel);
  return {.x = x,
          .y = y,
          .z = z,
          .alpha = hit.alpha,
          .sigma_u = static_cast<float>(std::sqrt(variance[0])),
          .sigma_v = static_cast<float>(std::sqrt(variance[1]))};
}

Module Surface::module(std::uint64_t id) const {
  const auto axis = [&](int i) { return rounded({rotation[i], rotation[3 + i], rotation[6 + i]}); };
  const auto half = [&](int i) { return static_cast<float>((high[i] - low[i]) / 2); };
  return {.id = id,
          .centre = point_at(middle()),
          .u = axis(0),
          .v = axis(1),
          .half_u = half(0),
          .half_v = half(1),
          .group = static_cast<std::int64_t>(id)};
}

Surfaces read_surfaces(const convert::EventFiles& first, const std::vector<std::filesystem::path>& given,
                       std::vector<std::string>& notes) {
  std::vector<std::filesystem::path> files = convert::files_in(first.folder);
  std::erase_if(files, [&](const std::filesystem::path& file) { return !is_geometry_file(file, first.prefix); });
  files.insert(files.end(), given.begin(), given.end());
  Surfaces surfaces;
  for (const std::filesystem::path& file : files) {
    if (!holds_json(file)) {
      add_table_surfaces(file, surfaces);
    } else if (!add_json_surfaces(file, surfaces)) {
      notes.push_back(file.string() + " is not read: it is no geometry hierarchy map of surfaces or of material");
    }
  }
  return surfaces;
}

}  // namespace trellis::acts

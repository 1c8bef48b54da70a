#include <fmt/format.h>

#include <algorithm>
#include <geometry/envelope.hpp>
#include <io/csv_writer.hpp>
#include <io/module_file.hpp>
#include <io/table_reader.hpp>

namespace trellis::io {
namespace {

std::vector<std::string> module_columns() {
  return {"module_id", "layer", "x",      "y",      "z",       "ux",      "uy",   "uz",   "vx",
          "vy",        "vz",    "half_u", "half_v", "pitch_u", "pitch_v", "dead", "group"};
}

/// The numbers from `x` to `half_v`, in the order of those columns.
std::array<float*, 11> place_and_size(Module& module) {
  auto& [x, y, z] = module.centre;
  auto& [ux, uy, uz] = module.u;
  auto& [vx, vy, vz] = module.v;
  return {&x, &y, &z, &ux, &uy, &uz, &vx, &vy, &vz, &module.half_u, &module.half_v};
}

/// As 0 or 1, or as pandas and spreadsheets write it.
bool read_flag(const TableReader& table, std::optional<Column> column) {
  if (!table.has_value(column)) return false;
  const std::string word = normal_name(table.text(*column));
  if (word == "true" || word == "false") return word == "true";
  const int number = table.get<int>(*column);
  if (number != 0 && number != 1) table.fail(fmt::format("{} must be 0 or 1", table.names()[column->index]));
  return number == 1;
}

void normalise(std::array<float, 3>& axis) {
  constexpr float rounding = 1e-6F;  // an axis this good stays as it is, so that a file is read back exactly
  const float length = std::hypot(axis[0], axis[1], axis[2]);
  if (std::abs(length - 1) < rounding) return;
  for (float& component : axis) component /= length;
}

}  // namespace

ModuleIndex::ModuleIndex(std::span<const Module> modules) {
  by_id_.reserve(modules.size());
  for (const Module& module : modules) by_id_.emplace_back(module.id, static_cast<int>(by_id_.size()));
  if (!std::ranges::is_sorted(by_id_)) std::ranges::sort(by_id_);
}

std::optional<int> ModuleIndex::search(std::uint64_t id) const {
  const auto found = std::ranges::lower_bound(by_id_, std::pair{id, 0});
  return found != by_id_.end() && found->first == id ? std::optional{found->second} : std::nullopt;
}

std::optional<int> ModuleIndex::find_repeat() const {
  const auto found = std::ranges::adjacent_find(by_id_, {}, [](const auto& entry) { return entry.first; });
  return found != by_id_.end() ? std::optional{found[1].second} : std::nullopt;
}

std::string ModuleIndex::unknown(std::uint64_t id) { return fmt::format("module_id {} is not among the modules", id); }

ModuleFile::ModuleFile(std::filesystem::path path) : path_{std::move(path)} {
  const std::vector<std::string> names = module_columns();
  constexpr int required = 13;  // up to half_v
  TableReader table{path_, {names.begin(), names.begin() + required}};
  table.warn_of_unused_columns(names, "a module");
  std::array<Column, required> columns{};
  for (int i = 0; i < required; ++i) columns[i] = table.column(names[i]);
  const auto pitch_u = table.find_column("pitch_u"), pitch_v = table.find_column("pitch_v");
  const auto dead = table.find_column("dead"), group = table.find_column("group");
  while (table.next()) {
    if (modules_.size() == max_modules) table.fail(fmt::format("more than the limit of {} modules", max_modules));
    Module module{.id = table.get<std::uint64_t>(columns[0]), .layer = table.get<int>(columns[1])};
    for (int i = 2; float* const number : place_and_size(module)) *number = table.get<float>(columns[i++]);
    module.pitch_u = table.get_unless_blank(pitch_u, 0.F);
    module.pitch_v = table.get_unless_blank(pitch_v, 0.F);
    module.dead = read_flag(table, dead);
    module.group = table.get_unless_blank(group, static_cast<std::int64_t>(module.id));
    if (const char* const fault = fault_of(module)) table.fail(fmt::format("module {} {}", module.id, fault));
    modules_.push_back(module);
    lines_.push_back(table.line());
  }
  if (const std::optional<int> repeat = ModuleIndex{modules_}.find_repeat())
    throw InputError{path_, lines_[*repeat], fmt::format("module_id {} is repeated", modules_[*repeat].id)};
}

void ModuleFile::move_to(Geometry& geometry) {
  for (std::size_t i = 0; i < modules_.size(); ++i) {
    if (const char* const fault = fault_of(modules_[i], geometry.layers))
      throw InputError{path_, lines_[i], fmt::format("module {} {}", modules_[i].id, fault)};
  }
  add_modules(geometry, std::exchange(modules_, {}));
}

void add_modules(Geometry& geometry, std::vector<Module> modules) {
  for (Module& module : modules) {
    normalise(module.u);
    normalise(module.v);
    enclose(geometry.layers[module.layer], module);
  }
  geometry.modules = std::move(modules);
}

void write_modules(const std::filesystem::path& file, std::span<const Module> modules) {
  CsvWriter table{file, module_columns()};
  for (Module module : modules) {
    table.fields(module.id, module.layer);
    for (const float* const number : place_and_size(module)) table.fields(*number);
    table.row(module.pitch_u, module.pitch_v, module.dead ? 1 : 0, module.group);
  }
  table.close();
}

}  // namespace trellis::io

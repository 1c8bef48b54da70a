#include <fmt/format.h>

#include <io/calibration_files.hpp>
#include <io/csv_writer.hpp>
#include <io/detector_parts.hpp>
#include <io/json_object.hpp>
#include <io/limits.hpp>
#include <io/messages.hpp>
#include <io/output_folder.hpp>
#include <io/table_reader.hpp>
#include <nlohmann/json.hpp>
#include <unordered_map>

namespace trellis::io {
namespace {

constexpr std::size_t most_hot_pixels = 100'000'000;  // a hundredth of the largest detector's pixels

/// By Parameter.
constexpr std::array track_error_keys{"d0", "z0", "phi", "tan_lambda", "qopt"};

const char* position_key(LayerKind kind) { return kind == LayerKind::disk ? "z" : "radius"; }

std::vector<std::string> alignment_columns() {
  return {"module_id", "layer",   "x",       "y",  "z",  "dx", "dy", "dz", "rx", "ry",
          "rz",        "error_u", "error_v", "ux", "uy", "uz", "vx", "vy", "vz"};
}

/// The axes come last, and may be left out.
constexpr int required_alignment_columns = 13;

/// The numbers from `x` on, in the order of those columns.
std::array<float*, 17> numbers_of(ModuleCalibration& module) {
  auto& [x, y, z] = module.centre;
  auto& [dx, dy, dz] = module.alignment.shift;
  auto& [rx, ry, rz] = module.alignment.rotation;
  auto& [ux, uy, uz] = module.u;
  auto& [vx, vy, vz] = module.v;
  return {&x,  &y,  &z,  &dx, &dy, &dz, &rx, &ry, &rz, &module.alignment.error_u, &module.alignment.error_v,
          &ux, &uy, &uz, &vx, &vy, &vz};
}

LayerCalibration read_layer_calibration(JsonObject& object) {
  LayerCalibration layer{.kind = object.has("z") ? LayerKind::disk : LayerKind::barrel};
  layer.position = object.number<float>(position_key(layer.kind));
  layer.time_shift = object.number<double>("time_shift_ns");
  if (std::abs(layer.time_shift) > limits::time_ns)
    object.fail("time_shift_ns", fmt::format("a time beyond the limit of {:g} ns", limits::time_ns));
  object.check_other_keys();
  return layer;
}

std::array<float, 5> read_track_errors(JsonObject object) {
  constexpr float largest = 1e3F;  // in each one's unit; its square must be finite
  std::array<float, 5> errors{};
  for (int i = 0; const char* const key : track_error_keys) {
    const float error = errors[i++] = object.number<float>(key, 0);
    if (error < 0 || error > largest) object.fail(key, fmt::format("{} must be from 0 to {}", key, largest));
  }
  object.check_other_keys();
  return errors;
}

/// Returns the number of modules.
int read_head(const std::filesystem::path& file, Calibration& calibration) {
  const nlohmann::json document = read_json(file);
  JsonObject top{document, file, "calibration"};
  if (const int version = top.number<int>("format_version"); version < 1 || version > calibration_format_version) {
    top.fail("format_version",
             fmt::format("format_version is {}; this Trellis reads 1 to {}", version, calibration_format_version));
  }
  calibration.detector = top.has("detector") ? top.text("detector") : "unnamed";
  calibration.beam = read_beam(top.object("beam"));
  for (JsonObject& layer : top.objects("layers", "layer")) calibration.layers.push_back(read_layer_calibration(layer));
  if (top.has("track_errors")) calibration.track_errors = read_track_errors(top.object("track_errors"));
  const int modules = top.number<int>("modules");
  if (modules < 0 || modules > max_modules)
    top.fail("modules", fmt::format("modules must be from 0 to {}", max_modules));
  top.check_other_keys();
  return modules;
}

/// Reads the tables, in which modules are named by their ids.
class ModuleTables {
 public:
  explicit ModuleTables(Calibration& calibration) : calibration_{&calibration} {}

  void read_alignment(const std::filesystem::path& file, int count) {
    const std::vector<std::string> names = alignment_columns();
    TableReader table{file, {names.begin(), names.begin() + required_alignment_columns}};
    const Column id = table.column("module_id"), layer = table.column("layer");
    std::vector<std::optional<Column>> numbers;
    for (const std::string& name : std::span{names}.subspan(2)) numbers.push_back(table.find_column(name));
    std::vector<ModuleCalibration>& modules = calibration_->modules;
    while (table.next()) {
      if (std::ssize(modules) == count)
        table.fail(fmt::format("more than the {} modules of {}", count, calibration_marker));
      ModuleCalibration module{.id = table.get<std::uint64_t>(id), .layer = table.get<int>(layer)};
      for (int i = 0; float* const number : numbers_of(module)) *number = table.get(numbers[i++], 0.F);
      if (!index_of_.emplace(module.id, modules.size()).second)
        table.fail(fmt::format("module_id {} is repeated", module.id));
      modules.push_back(module);
    }
    if (std::ssize(modules) < count)
      throw InputError{file,
                       fmt::format("has {} modules, but {} counts {}", modules.size(), calibration_marker, count)};
  }

  void read_hot_pixels(const std::filesystem::path& file) const {
    TableReader table{file, {"module_id", "col", "row"}};
    const Column id = table.column("module_id"), column = table.column("col"), row = table.column("row");
    const auto place = [&](Column along) {
      const int number = table.get<int>(along);
      if (number < 0 || number >= max_pixels_along)
        table.fail(fmt::format("col and row must be from 0 to {}", max_pixels_along - 1));
      return static_cast<std::uint16_t>(number);
    };
    while (table.next()) {
      if (calibration_->hot_pixels.size() == most_hot_pixels)
        table.fail(fmt::format("more than the limit of {} hot pixels", most_hot_pixels));
      calibration_->hot_pixels.push_back({module_in(table, id), place(column), place(row)});
    }
  }

  void read_silent_modules(const std::filesystem::path& file) const {
    TableReader table{file, {"module_id"}};
    const Column id = table.column("module_id");
    while (table.next()) calibration_->modules[module_in(table, id)].silent = true;
  }

 private:
  [[nodiscard]] int module_in(const TableReader& table, Column column) const {
    const auto found = index_of_.find(table.get<std::uint64_t>(column));
    if (found == index_of_.end())
      table.fail(fmt::format("module_id {} is not in alignment.csv", excerpt(table.text(column))));
    return found->second;
  }

  Calibration* calibration_;
  std::unordered_map<std::uint64_t, int> index_of_;
};

void write_head(const std::filesystem::path& file, const Calibration& calibration) {
  nlohmann::ordered_json top{{"format_version", calibration_format_version},
                             {"detector", calibration.detector},
                             {"beam", format_part(calibration.beam)},
                             {"layers", nlohmann::ordered_json::array()},
                             {"modules", calibration.modules.size()}};
  for (const LayerCalibration& layer : calibration.layers)
    top["layers"].push_back(
        {{position_key(layer.kind), as_printed(layer.position)}, {"time_shift_ns", layer.time_shift}});
  for (int i = 0; const char* const key : track_error_keys)
    top["track_errors"][key] = as_printed(calibration.track_errors[i++]);
  write_document(file, top.dump(1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n');
}

void write_alignment(const std::filesystem::path& file, const Calibration& calibration,
                     const std::vector<Placement>& placements) {
  std::vector<std::string> names = alignment_columns();
  if (!placements.empty())
    names.insert(names.end(),
                 {"hits", "fitted", "sigma_dx", "sigma_dy", "sigma_dz", "sigma_rx", "sigma_ry", "sigma_rz"});
  CsvWriter table{file, names};
  for (std::size_t i = 0; i < calibration.modules.size(); ++i) {
    ModuleCalibration module = calibration.modules[i];
    table.fields(module.id, module.layer);
    for (const float* const number : numbers_of(module)) table.fields(*number);
    if (!placements.empty()) {
      table.fields(placements[i].hits, placements[i].fitted ? 1 : 0);
      for (const auto& [x, y, z] : {placements[i].shift_error, placements[i].rotation_error}) table.fields(x, y, z);
    }
    table.end_row();
  }
  table.close();
}

}  // namespace

StoredCalibration::StoredCalibration(std::filesystem::path folder) : folder_{std::move(folder)} {
  if (!exists(folder_ / calibration_marker)) {
    throw InputError{folder_, exists(folder_)
                                  ? fmt::format("is not a calibration, which is a folder with {}", calibration_marker)
                                  : "there is no such folder"};
  }
  const int modules = read_head(files_.emplace_back(folder_ / calibration_marker), calibration_);
  ModuleTables tables{calibration_};
  tables.read_alignment(files_.emplace_back(find_table(folder_, "alignment")), modules);
  tables.read_hot_pixels(files_.emplace_back(find_table(folder_, "hot_pixels")));
  tables.read_silent_modules(files_.emplace_back(find_table(folder_, "silent_modules")));
}

Geometry StoredCalibration::applied_to(Geometry geometry) const {
  try {
    return calibrated(std::move(geometry), calibration_);
  } catch (const std::invalid_argument& error) {
    throw InputError{folder_, error.what()};
  }
}

Geometry read_detector_of(const std::filesystem::path& sample, const StoredCalibration* calibration) {
  Geometry geometry = read_detector(sample / "detector.json");
  return calibration != nullptr ? calibration->applied_to(std::move(geometry)) : geometry;
}

void write_calibration(const std::filesystem::path& folder, const Calibration& calibration,
                       const std::vector<Placement>& modules) {
  write_head(folder / calibration_marker, calibration);
  write_alignment(folder / "alignment.csv", calibration, modules);
  CsvWriter hot{folder / "hot_pixels.csv", {"module_id", "col", "row"}};
  for (const Pixel& pixel : calibration.hot_pixels)
    hot.row(calibration.modules[pixel.module].id, pixel.column, pixel.row);
  hot.close();
  CsvWriter silent{folder / "silent_modules.csv", {"module_id", "layer"}};
  for (const ModuleCalibration& module : calibration.modules) {
    if (module.silent) silent.row(module.id, module.layer);
  }
  silent.close();
}

}  // namespace trellis::io

#include <calibrate/calibrate_samples.hpp>
#include <calibrate/kernels.hpp>
#include <io/calibration_files.hpp>
#include <io/detector_parts.hpp>
#include <nlohmann/json.hpp>

#include "tables.hpp"

namespace trellis::python {
namespace {

void calibrate_folders(const std::vector<std::string>& samples, const std::filesystem::path& output,
                       const std::string& program, const io::RunSettings& run, std::optional<float> uncertainty,
                       std::optional<float> min_pt, std::optional<int> most_tracks, int threads) {
  CalibrationSettings settings;
  settings.uncertainty = uncertainty.value_or(settings.uncertainty);
  settings.min_pt = min_pt.value_or(settings.min_pt);
  settings.most_tracks = most_tracks.value_or(settings.most_tracks);
  const io::CalibrationOrigin origin{program, samples, calibration::with_tracker(settings, run)};
  start_kokkos_once(threads);
  without_gil([&] { calibration::calibrate_samples(origin, output, threads); });
}

py::dict alignment_table(const std::vector<ModuleCalibration>& modules) {
  using Row = ModuleCalibration;
  py::dict table;
  table["module_id"] = column_of(modules, &Row::id);
  table["layer"] = column_of(modules, &Row::layer);
  for (int i = 0; i < 3; ++i) {
    const std::string axis(1, "xyz"[i]);
    table[py::str{axis}] = column_of(modules, [&](const Row& row) { return row.centre[i]; });
    table[py::str{"d" + axis}] = column_of(modules, [&](const Row& row) { return row.alignment.shift[i]; });
    table[py::str{"r" + axis}] = column_of(modules, [&](const Row& row) { return row.alignment.rotation[i]; });
  }
  table["error_u"] = column_of(modules, [](const Row& row) { return row.alignment.error_u; });
  table["error_v"] = column_of(modules, [](const Row& row) { return row.alignment.error_v; });
  return table;
}

/// The beam and the layers as JSON, and the three tables that reconstruction reads.
py::tuple read_calibration_tables(const std::filesystem::path& folder) {
  const io::StoredCalibration stored{folder};
  const Calibration& read = stored.calibration();
  nlohmann::ordered_json head{{"beam", io::format_part(read.beam)}, {"layers", nlohmann::ordered_json::array()}};
  for (const LayerCalibration& layer : read.layers) head["layers"].push_back({{"time_shift_ns", layer.time_shift}});
  py::dict hot, silent;
  hot["module_id"] = column_of(read.hot_pixels, [&](const Pixel& pixel) { return read.modules[pixel.module].id; });
  hot["col"] = column_of(read.hot_pixels, &Pixel::column);
  hot["row"] = column_of(read.hot_pixels, &Pixel::row);
  std::vector<ModuleCalibration> silent_modules = read.modules;
  std::erase_if(silent_modules, std::not_fn(&ModuleCalibration::silent));
  silent["module_id"] = column_of(silent_modules, &ModuleCalibration::id);
  silent["layer"] = column_of(silent_modules, &ModuleCalibration::layer);
  return py::make_tuple(head.dump(), alignment_table(read.modules), hot, silent);
}

}  // namespace

py::dict residual_table(const Geometry& geometry, const FitSettings& settings, std::span<const Hit> hits,
                        const Result& result) {
  using Row = HitResidual;
  std::vector<Row> rows;
  without_gil([&] {
    kernels::for_each_residual(geometry, settings, hits, result,
                               {.residual = [&](const Row& row) { rows.push_back(row); }});
  });
  py::dict table;
  const auto add = [&](const char* name, auto member) { table[name] = column_of(rows, member); };
  add("track_id", &Row::track), add("hit_id", &Row::hit_id), add("layer", &Row::layer);
  add("residual_u", &Row::u), add("residual_v", &Row::v), add("sigma_u", &Row::sigma_u), add("sigma_v", &Row::sigma_v);
  return table;
}

void bind_calibration(py::module_& module) {
  module.def("calibrate", &calibrate_folders);
  module.def("read_calibration", &read_calibration_tables);
}

}  // namespace trellis::python

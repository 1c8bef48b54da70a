#include <analysis/v0_search.hpp>
#include <io/calibration_files.hpp>
#include <io/condition_files.hpp>
#include <io/health_json.hpp>
#include <io/output_folder.hpp>
#include <io/settings_file.hpp>
#include <io/summary.hpp>
#include <mutex>
#include <nlohmann/json.hpp>
#include <reco/clustering.hpp>
#include <reco/engine.hpp>
#include <reco/kokkos_scope.hpp>
#include <reco/warnings.hpp>

#include "result_rows.hpp"

namespace trellis::python {
namespace {

using namespace pybind11::literals;

io::RunSettings make_settings(const std::string& preset_name, const std::optional<std::filesystem::path>& file,
                              const std::vector<std::pair<std::string, std::string>>& assignments) {
  io::RunSettings settings{preset(preset_name)};
  if (file) io::read_settings(*file, settings);
  for (const auto& [key, value] : assignments) io::assign(settings, key, value);
  validate(settings.tracker);
  return settings;
}

/// The part of summary.json that a Result holds.
py::dict summarise(const Result& result) {
  const Counters& counters = result.counters;
  py::list stages, skipped;
  for (const StageCounters& stage : counters.stages) {
    stages.append(py::dict{"stage"_a = stage_names.at(static_cast<std::size_t>(stage.stage)), "pass"_a = stage.pass,
                           "made"_a = stage.made, "dropped"_a = stage.dropped, "limited"_a = stage.limited,
                           "seconds"_a = stage.seconds, "bytes"_a = stage.bytes});
  }
  for (const SkippedFrame& frame : result.skipped) {
    skipped.append(py::dict{"layer"_a = frame.layer, "rof"_a = frame.frame, "hits"_a = frame.hits});
  }
  const py::dict totals{"invalid_hits"_a = counters.invalid_hits,  "off_layer_hits"_a = counters.off_layer_hits,
                        "masked_hits"_a = counters.masked_hits,    "unstable_fits"_a = counters.unstable_fits,
                        "poor_fits"_a = counters.poor_fits,        "removed_hits"_a = counters.removed_hits,
                        "joined_pieces"_a = counters.joined_pieces};
  return py::dict{"counters"_a = totals, "skipped_frames"_a = skipped, "stages"_a = stages};
}

class BoundTracker {
 public:
  BoundTracker(Geometry geometry, io::RunSettings settings, int threads,
               const std::optional<std::filesystem::path>& calibration)
      : calibration_{calibration},
        geometry_{calibration_ ? calibration_->applied_to(std::move(geometry)) : std::move(geometry)},
        settings_{std::move(settings)},
        conditions_{settings_.input, "."},
        layout_{reco::find_layout(geometry_)},
        threads_{threads} {
    if (settings_.output.millepede) throw py::value_error{"only the command writes output.millepede"};
    if (layout_ == nullptr) throw py::value_error{reco::explain_missing_layout(geometry_)};
    start_kokkos_once(threads);
    engine_ = layout_->make_engine(threads_, geometry_, settings_.tracker);
  }

  py::tuple run(const py::dict& table) {
    const std::vector<Hit> hits = hits_from_table(table, geometry_);
    std::unique_lock lock{mutex_, std::defer_lock};  // held until the engine's result has been copied
    nlohmann::ordered_json summary;
    Result widened;
    V0List v0s;
    const Result& result = *without_gil([&] {
      lock.lock();
      Geometry used = geometry_;
      std::optional<BeamEstimate> estimate;
      if (settings_.input.estimate_beam) {
        estimate = layout_->make_engine(threads_, geometry_, settings_.tracker)->measure_beam(hits);
        used.beam = estimate->beam;
        engine_ = layout_->make_engine(threads_, used, settings_.tracker);
      }
      const kernels::V0Search find_v0s =
          settings_.output.v0s ? kernels::make_v0_search(used, settings_.tracker.fit, settings_.v0s) : nullptr;
      const Result& found = engine_->run(hits, conditions_.view());
      if (calibration_) add_track_errors((widened = found).tracks, calibration_->calibration());
      if (find_v0s) v0s = find_v0s(calibration_ ? widened : found);
      std::vector<std::string> warnings = reco::warnings_of_run(
          *engine_, used, settings_.tracker, reco::layers_of(hits),
          {.counters = found.counters, .skipped = found.skipped, .health = found.health}, estimate);
      std::ranges::copy(reco::warnings_of_v0s(v0s), std::back_inserter(warnings));
      summary = io::geometry_summary(used, estimate);
      summary["health"] = io::health_json(used, found.counters, found.health);
      summary["warnings"] = warnings;
      return &found;
    });

    std::vector<std::uint64_t> ids;
    ids.reserve(result.hit_ids.size());
    std::vector<std::int64_t> offsets{0};
    for (const Track& track : result.tracks) {
      std::ranges::copy(result.hits_of(track), std::back_inserter(ids));
      offsets.push_back(std::ssize(ids));
    }
    std::optional<py::dict> residuals;
    if (settings_.output.residuals)
      residuals = residual_table(engine_->geometry(), settings_.tracker.fit, hits, result);
    return py::make_tuple(track_table(calibration_ ? widened.tracks : result.tracks, settings_.output.covariances),
                          column_of(ids), column_of(offsets), vertex_table(result.vertices),
                          vertex_table(result.seed_vertices), summarise(result), residuals,
                          settings_.output.v0s ? std::optional{v0_table(v0s.v0s)} : std::nullopt, summary.dump());
  }

  /// The hits, and the warnings.
  py::tuple cluster(const py::dict& table) {
    const std::vector<Digit> digits = digits_from_table(table, geometry_);
    reco::Clustering clustering;
    const std::span<const Hit> hits = without_gil([&] {
      const std::lock_guard lock{mutex_};
      return clustering.run(*engine_, digits);
    });
    return py::make_tuple(hit_table({hits.begin(), hits.end()}, geometry_), clustering.monitor().warnings(geometry_));
  }

 private:
  std::optional<io::StoredCalibration> calibration_;
  Geometry geometry_;
  io::RunSettings settings_;
  io::StoredConditions conditions_;
  const reco::Layout* layout_;
  int threads_;
  std::unique_ptr<reco::Engine> engine_;
  std::mutex mutex_;
};

/// `write(path)` fills a folder, which then takes the place of an earlier result as the command's would.
void write_result_folder(const std::filesystem::path& destination, const py::function& write) {
  io::OutputFolder folder{destination, io::FolderKind::result};
  write(folder.path());
  folder.commit();
}

}  // namespace

void start_kokkos_once(int threads) {
  constexpr int most_threads = 1024;  // beyond any machine, so more is a mistake
  if (threads < 1 || threads > most_threads) {
    throw py::value_error{"threads must be from 1 to " + std::to_string(most_threads)};
  }
  if (Kokkos::is_initialized()) return;
  static const Kokkos::ScopeGuard kokkos = reco::start_kokkos(threads);
}

void bind_tracker(py::module_& module) {
  module.def("write_result_folder", &write_result_folder);
  py::class_<io::RunSettings>(module, "Settings")
      .def(py::init(&make_settings))
      .def("to_json", [](const io::RunSettings& settings) { return io::to_json(settings).dump(); });
  py::class_<BoundTracker>(module, "Tracker")
      .def(py::init<Geometry, io::RunSettings, int, const std::optional<std::filesystem::path>&>())
      .def("cluster", &BoundTracker::cluster)
      .def("run", &BoundTracker::run);
}

}  // namespace trellis::python

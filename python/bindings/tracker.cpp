#include <io/condition_files.hpp>
#include <io/health_json.hpp>
#include <io/settings_file.hpp>
#include <mutex>
#include <nlohmann/json.hpp>
#include <reco/engine.hpp>
#include <reco/kokkos_scope.hpp>
#include <reco/warnings.hpp>

#include "tables.hpp"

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

/// The columns of tracks.csv but the hit ids; the quality is its index.
py::dict track_table(const std::vector<Track>& tracks, bool covariances) {
  const auto of = [&](auto get) { return column_of(tracks, get); };
  const auto beam = [&](auto get) { return of([&](const Track& one) { return std::invoke(get, one.at_beam); }); };
  const auto outer = [&](auto get) { return of([&](const Track& one) { return std::invoke(get, one.outermost); }); };
  const auto sigma = [&](Parameter which) { return of([&](const Track& one) { return one.at_beam.sigma(which); }); };
  py::dict table;
  table["track_id"] = of([&](const Track& one) { return &one - tracks.data(); });
  table["q"] = beam(&TrackState::charge);
  table["pt"] = beam(&TrackState::pt);
  table["eta"] = beam(&TrackState::eta);
  table["phi"] = beam(&TrackState::phi);
  table["d0"] = of(&Track::d0);
  table["z0"] = beam(&TrackState::z);
  table["sigma_d0"] = sigma(across);
  table["sigma_z0"] = sigma(height);
  table["sigma_qopt"] = sigma(inverse_pt);
  table["chi2"] = of(&Track::chi2);
  table["ndf"] = of(&Track::ndf);
  table["x"] = beam(&TrackState::x);
  table["y"] = beam(&TrackState::y);
  table["t_min"] = of([](const Track& one) { return one.time.begin; });
  table["t_max"] = of([](const Track& one) { return one.time.end; });
  table["vertex_id"] = of(&Track::vertex);
  table["pass"] = of(&Track::pass);
  table["seed"] = of(&Track::seed);
  table["quality"] = of([](const Track& one) { return static_cast<int>(one.quality); });
  table["score"] = of(&Track::score);
  table["mass"] = of(&Track::mass);
  table["layers"] = of(&Track::layers);
  table["added_layers"] = of(&Track::added_layers);
  table["shares_hits"] = of(&Track::shares_hits);
  table["pt_measured"] = of(&Track::pt_measured);
  table["outer_x"] = outer(&TrackState::x);
  table["outer_y"] = outer(&TrackState::y);
  table["outer_z"] = outer(&TrackState::z);
  table["outer_phi"] = outer(&TrackState::phi);
  table["outer_tan_lambda"] = outer(&TrackState::tan_lambda);
  table["outer_qopt"] = outer(&TrackState::q_over_pt);
  if (!covariances) return table;
  for (const auto& [prefix, state] : {std::pair{"cov", &Track::at_beam}, std::pair{"outer_cov", &Track::outermost}}) {
    for (int row = 0; row <= inverse_pt; ++row) {
      for (int column = 0; column <= row; ++column) {
        table[py::str("{}_{}{}").format(prefix, row, column)] =
            of([&, at = state](const Track& one) { return (one.*at).covariance[triangle_index(row, column)]; });
      }
    }
  }
  return table;
}

py::dict vertex_table(const std::vector<Vertex>& vertices) {
  const auto of = [&](auto get) { return column_of(vertices, get); };
  const auto covariance = [&](int row, int column) {
    return of([&](const Vertex& one) { return one.covariance[triangle_index(row, column)]; });
  };
  const auto sigma = [&](int axis) {
    return of([&](const Vertex& one) { return std::sqrt(one.covariance[triangle_index(axis, axis)]); });
  };
  return py::dict{"vertex_id"_a = of([&](const Vertex& one) { return &one - vertices.data(); }),
                  "x"_a = of(&Vertex::x),
                  "y"_a = of(&Vertex::y),
                  "z"_a = of(&Vertex::z),
                  "t_min"_a = of([](const Vertex& one) { return one.time.begin; }),
                  "t_max"_a = of([](const Vertex& one) { return one.time.end; }),
                  "n_tracks"_a = of(&Vertex::contributors),
                  "sigma_x"_a = sigma(0),
                  "sigma_y"_a = sigma(1),
                  "sigma_z"_a = sigma(2),
                  "cov_xy"_a = covariance(0, 1),
                  "cov_xz"_a = covariance(0, 2),
                  "cov_yz"_a = covariance(1, 2),
                  "chi2"_a = of(&Vertex::chi2),
                  "sum_pt2"_a = of(&Vertex::sum_pt2),
                  "peripheral"_a = of(&Vertex::peripheral)};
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

/// Kokkos runs from the first tracker until the process ends.
void start_kokkos_once(int threads) {
  if (Kokkos::is_initialized()) return;
  static const Kokkos::ScopeGuard kokkos = reco::start_kokkos(threads);
}

class BoundTracker {
 public:
  BoundTracker(Geometry geometry, io::RunSettings settings, int threads)
      : geometry_{std::move(geometry)},
        settings_{std::move(settings)},
        conditions_{settings_.input, "."},
        layout_{reco::find_layout(geometry_)},
        threads_{threads} {
    if (threads < 1 || threads > most_threads) {
      throw py::value_error{"threads must be from 1 to " + std::to_string(most_threads)};
    }
    if (layout_ == nullptr) throw py::value_error{reco::explain_missing_layout(geometry_, reco::Product::python)};
    start_kokkos_once(threads);
    engine_ = layout_->make_engine(threads_, geometry_, settings_.tracker);
  }

  py::tuple run(const py::dict& table) {
    const std::vector<Hit> hits = hits_from_table(table, geometry_);
    std::unique_lock lock{mutex_, std::defer_lock};  // held until the engine's result has been copied
    std::vector<std::string> warnings;
    std::string health;
    const Result& result = *without_gil([&] {
      lock.lock();
      Geometry used = geometry_;
      std::optional<BeamEstimate> estimate;
      if (settings_.input.estimate_beam) {
        estimate = layout_->make_engine(threads_, geometry_, settings_.tracker)->measure_beam(hits);
        used.beam = estimate->beam;
        engine_ = layout_->make_engine(threads_, used, settings_.tracker);
      }
      const Result& found = engine_->run(hits, conditions_.view());
      warnings = reco::warnings_of_run(*engine_, used, settings_.tracker, reco::layers_of(hits),
                                       {.counters = found.counters, .skipped = found.skipped, .health = found.health},
                                       estimate);
      health = io::health_json(used, found.counters, found.health).dump();
      return &found;
    });

    std::vector<std::uint64_t> ids;
    std::vector<std::int64_t> offsets{0};
    for (const Track& track : result.tracks) {
      std::ranges::copy(result.hits_of(track), std::back_inserter(ids));
      offsets.push_back(std::ssize(ids));
    }
    return py::make_tuple(track_table(result.tracks, settings_.output.covariances), column_of(ids), column_of(offsets),
                          vertex_table(result.vertices), vertex_table(result.seed_vertices), summarise(result), health,
                          warnings);
  }

 private:
  static constexpr int most_threads = 1024;  // beyond any machine, so more is a mistake

  Geometry geometry_;
  io::RunSettings settings_;
  io::StoredConditions conditions_;
  const reco::Layout* layout_;
  int threads_;
  std::unique_ptr<reco::Engine> engine_;
  std::mutex mutex_;
};

}  // namespace

void bind_tracker(py::module_& module) {
  py::class_<io::RunSettings>(module, "Settings")
      .def(py::init(&make_settings))
      .def("to_json", [](const io::RunSettings& settings) { return io::to_json(settings).dump(); });
  py::class_<BoundTracker>(module, "Tracker")
      .def(py::init<Geometry, io::RunSettings, int>())
      .def("run", &BoundTracker::run);
}

}  // namespace trellis::python

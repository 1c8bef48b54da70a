#include <analysis/v0_search.hpp>
#include <io/calibration_files.hpp>
#include <io/run_settings.hpp>
#include <reco/warnings.hpp>
#include <tracking/decay_fitter.hpp>
#include <tracking/propagator.hpp>
#include <tracking/refitter.hpp>
#include <tracking/vertex_refitter.hpp>

#include "result_rows.hpp"

/// The library's analysis on structured arrays of its own types. trellis/_analysis.py makes them from tables, and gives
/// all arrays of a call the same number of rows.
namespace trellis::python {
namespace {

template <class Record>
using Records = py::array_t<Record, py::array::c_style>;

template <class Record>
std::vector<Record> copy_of(const Records<Record>& records) {
  return {records.data(), records.data() + records.size()};
}

/// The record that `make(row)` gives for each row, and whether it gave one.
template <class Record>
py::tuple make_records(py::ssize_t rows, const std::function<std::optional<Record>(py::ssize_t)>& make) {
  Records<Record> records(rows);
  Records<bool> valid(rows);
  without_gil([&, to = records.mutable_data(), is_valid = valid.mutable_data()] {
    for (py::ssize_t row = 0; row < rows; ++row) {
      const std::optional<Record> record = make(row);
      to[row] = record.value_or(Record{});
      is_valid[row] = record.has_value();
    }
  });
  return py::make_tuple(records, valid);
}

class BoundAnalysis {
 public:
  /// `beam` is that of the run, in the order of Beam's members.
  BoundAnalysis(Geometry geometry, const io::RunSettings& settings, const std::optional<std::array<float, 7>>& beam,
                const std::optional<std::filesystem::path>& calibration)
      : calibration_{calibration},
        geometry_{calibration_ ? calibration_->applied_to(std::move(geometry)) : std::move(geometry)},
        fit_{settings.tracker.fit},
        fitter_{with_beam(beam), fit_} {}

  [[nodiscard]] py::tuple particles(const Records<Track>& tracks, const Column<float>& masses, int charges) const {
    return make_records<ParticleState>(tracks.size(), [&](py::ssize_t row) {
      const Track& track = *tracks.data(row);
      if (std::cmp_greater(std::bit_width(track.layers), geometry_.layers.size()))
        throw std::invalid_argument{"a track has a hit on a layer that this detector does not have"};
      return fitter_.particle(track, *masses.data(row), charges);
    });
  }

  /// Each row has the daughters of a decay. Returns the decays, and the refitted daughters.
  [[nodiscard]] py::tuple fit(const Records<ParticleState>& daughters) const {
    const py::ssize_t rows = daughters.shape(0), count = daughters.shape(1);
    Records<ParticleState> refitted({rows, count});
    ParticleState* const to = refitted.mutable_data();
    std::fill_n(to, refitted.size(), ParticleState{});
    const py::tuple decays = make_records<DecayVertex>(rows, [&](py::ssize_t row) -> std::optional<DecayVertex> {
      const std::optional<DecayFit> decay = fitter_.fit(std::span(daughters.data(row), count));
      if (decay) std::ranges::copy(decay->daughters, to + row * count);
      return decay;
    });
    return py::make_tuple(decays, refitted);
  }

  [[nodiscard]] py::tuple distance(const Records<ParticleState>& particles, const Records<Vertex>& vertices) const {
    return make_records<VertexDistance>(
        particles.size(), [&](py::ssize_t row) { return fitter_.distance(*particles.data(row), *vertices.data(row)); });
  }

  [[nodiscard]] py::tuple decay_length(const Records<DecayVertex>& decays, const Records<Vertex>& origins) const {
    return make_records<DecayLength>(
        decays.size(), [&](py::ssize_t row) { return fitter_.decay_length(*decays.data(row), *origins.data(row)); });
  }

  /// A target is a radius; the x and y of a point; or a point of a plane, and its normal.
  [[nodiscard]] py::tuple propagate(const Records<ParticleState>& particles, const Column<float>& targets) const {
    const Propagator any_mass{geometry_, fit_};
    return make_records<ParticleState>(particles.size(), [&](py::ssize_t row) -> std::optional<ParticleState> {
      const auto& [from, charge, mass, unused] = *particles.data(row);
      if (charge == 0) return std::nullopt;  // a row without a particle
      const Propagator propagator = any_mass.with_mass(mass / std::abs(static_cast<float>(charge)));
      const float* const to = targets.data(row);
      const std::optional<TrackState> state =
          targets.shape(1) == 1   ? propagator.to_radius(from, to[0])
          : targets.shape(1) == 2 ? propagator.to_point(from, to[0], to[1])
                                  : propagator.to_plane(from, {to[0], to[1], to[2]}, {to[3], to[4], to[5]});
      return state ? std::optional{ParticleState{*state, charge, mass}} : std::nullopt;
    });
  }

  /// Track i has the hits in the rows `places[offsets[i]]` up to `places[offsets[i + 1]]`.
  [[nodiscard]] py::tuple refit(const py::dict& table, const Column<std::int64_t>& places,
                                const Column<std::int64_t>& offsets, const Column<float>& masses) const {
    const std::vector<Hit> hits = hits_from_table(table, geometry_);
    const Refitter refitter{geometry_, fit_};
    std::vector<Track> tracks;
    std::vector<bool> valid;
    without_gil([&] {
      for (py::ssize_t row = 0; row < masses.size(); ++row) {
        std::vector<Hit> own;
        for (std::int64_t i = offsets.at(row); i < offsets.at(row + 1); ++i) own.push_back(hits.at(places.at(i)));
        const std::optional<Track> track = refitter.fit({}, own, masses.at(row));
        tracks.push_back(track.value_or(Track{}));
        valid.push_back(track.has_value());
      }
      if (calibration_) add_track_errors(tracks, calibration_->calibration());
    });
    return py::make_tuple(track_table(tracks, true), valid);
  }

  /// Each row has a vertex, or -1, and the tracks to leave out of it.
  [[nodiscard]] py::tuple without(const Records<Track>& tracks, const Records<Vertex>& vertices,
                                  const Column<int>& rows) const {
    const Result result{.tracks = copy_of(tracks), .vertices = copy_of(vertices)};
    const VertexRefitter refitter{geometry_.beam, result};
    return make_records<Vertex>(rows.shape(0), [&](py::ssize_t row) {
      const std::span indices(rows.data(row), rows.shape(1));
      return indices[0] < 0 ? std::nullopt : refitter.without(indices[0], indices.subspan(1));
    });
  }

  /// The table, and the warnings.
  [[nodiscard]] py::tuple find_v0s(const Records<Track>& tracks, const Records<Vertex>& vertices,
                                   const io::RunSettings& settings) const {
    start_kokkos_once(1);
    const Result result{.tracks = copy_of(tracks), .vertices = copy_of(vertices)};
    const V0List list = without_gil([&] { return kernels::make_v0_search(geometry_, fit_, settings.v0s)(result); });
    return py::make_tuple(v0_table(list.v0s), reco::warnings_of_v0s(list));
  }

 private:
  const Geometry& with_beam(const std::optional<std::array<float, 7>>& numbers) {
    if (numbers) geometry_.beam = std::apply([](auto... member) { return Beam{member...}; }, *numbers);
    return geometry_;
  }

  std::optional<io::StoredCalibration> calibration_;
  Geometry geometry_;
  FitSettings fit_;
  DecayFitter fitter_;
};

py::tuple constrain_masses(const Records<ParticleState>& parents, const Column<float>& masses) {
  return make_records<ParticleState>(
      parents.size(), [&](py::ssize_t row) { return constrain_mass(*parents.data(row), *masses.data(row)); });
}

}  // namespace

void bind_analysis(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(TimeRange, begin, end);
  PYBIND11_NUMPY_DTYPE(TrackState, x, y, z, phi, tan_lambda, q_over_pt, covariance);
  PYBIND11_NUMPY_DTYPE(Track, at_beam, outermost, d0, mass, vertex, layers, time, quality);
  PYBIND11_NUMPY_DTYPE(Vertex, x, y, z, covariance, chi2, sum_pt2, contributors, time);
  PYBIND11_NUMPY_DTYPE(ParticleState, state, charge, mass, mass_covariance);
  PYBIND11_NUMPY_DTYPE(DecayVertex, vertex, ndf, parent);
  PYBIND11_NUMPY_DTYPE(VertexDistance, d0, dz, sigma_d0, sigma_dz, distance, sigma_distance, chi2);
  PYBIND11_NUMPY_DTYPE(DecayLength, length, sigma_length, pointing_angle);
  module.attr("TRACK") = py::dtype::of<Track>();
  module.attr("DECAY") = py::dtype::of<DecayVertex>();
  module.attr("MAX_DAUGHTERS") = DecayFitter::max_daughters;
  module.attr("MASSES") =
      py::dict{py::arg("pion") = pion_mass, py::arg("kaon") = kaon_mass, py::arg("proton") = proton_mass,
               py::arg("k0s") = k0s_mass, py::arg("lambda") = lambda_mass};
  module.def("constrain_mass", &constrain_masses);
  py::class_<BoundAnalysis>(module, "Analysis")
      .def(py::init<Geometry, const io::RunSettings&, const std::optional<std::array<float, 7>>&,
                    const std::optional<std::filesystem::path>&>())
      .def("particles", &BoundAnalysis::particles)
      .def("fit", &BoundAnalysis::fit)
      .def("distance", &BoundAnalysis::distance)
      .def("decay_length", &BoundAnalysis::decay_length)
      .def("propagate", &BoundAnalysis::propagate)
      .def("refit", &BoundAnalysis::refit)
      .def("without", &BoundAnalysis::without)
      .def("find_v0s", &BoundAnalysis::find_v0s);
}

}  // namespace trellis::python

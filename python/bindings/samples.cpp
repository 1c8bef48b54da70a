#include <fmt/format.h>

#include <io/detector_file.hpp>
#include <io/output_folder.hpp>
#include <io/run_settings.hpp>
#include <io/sample_digits.hpp>
#include <io/sample_formats.hpp>
#include <io/scoring.hpp>
#include <io/table_reader.hpp>
#include <score/matching.hpp>
#include <score/score.hpp>
#include <simulate/simulate.hpp>
#include <study/report.hpp>

#include "tables.hpp"

namespace trellis::python {
namespace {

/// Geometry, hits with a particle_id column, particles and vertices.
using SampleTables = std::tuple<Geometry, py::dict, py::dict, py::dict>;
/// Tracks, hit ids, their offsets, and vertices.
using ResultTables =
    std::tuple<py::dict, std::vector<std::uint64_t>, std::vector<std::size_t>, std::optional<py::dict>>;

SampleTables to_tables(const LabelledSample& sample) {
  const py::dict hits = hit_table(sample.hits, sample.geometry);
  hits["particle_id"] = column_of(sample.truth);
  return {sample.geometry, hits, to_table(sample.particles), to_table(sample.vertices)};
}

LabelledSample from_tables(const SampleTables& tables) {
  const auto& [geometry, hits, particles, vertices] = tables;
  return {geometry, hits_from_table(hits, geometry), hits["particle_id"].cast<std::vector<std::uint64_t>>(),
          from_table<TrueParticle>(particles), from_table<TrueVertex>(vertices)};
}

Reconstruction from_tables(const ResultTables& tables) {
  const auto& [tracks, ids, offsets, vertices] = tables;
  Reconstruction found{from_table<FoundTrack>(tracks)};
  if (offsets.size() != found.tracks.size() + 1 || !std::ranges::is_sorted(offsets) || offsets.back() > ids.size()) {
    throw py::value_error{"hit_offsets must rise, have one entry more than there are tracks, and end within hit_ids"};
  }
  for (std::size_t i = 0; i < found.tracks.size(); ++i) {
    found.tracks[i].hit_ids.assign(ids.data() + offsets[i], ids.data() + offsets[i + 1]);
  }
  if (vertices) found.vertices = from_table<FoundVertex>(*vertices);
  return found;
}

/// Moves a setting out of the keywords, if it is among them.
template <class Value>
bool take_setting(const py::dict& given, const char* name, Value& value) {
  if (!given.contains(name)) return false;
  try {
    value = given.attr("pop")(name).template cast<Value>();
  } catch (const py::cast_error&) {
    throw py::type_error{fmt::format("simulation setting {} has the wrong type", name)};
  }
  return true;
}

/// A pair, or one number for both ends.
bool take_setting(const py::dict& given, const char* name, Interval& interval) {
  if (given.contains(name) && !py::isinstance<py::sequence>(given[name]))
    given[name] = py::make_tuple(given[name], given[name]);
  std::array ends{interval.low, interval.high};
  const bool is_given = take_setting(given, name, ends);
  interval = {ends[0], ends[1]};
  return is_given;
}

std::optional<Gun> take_gun(const py::dict& given) {
  Gun gun;
  const bool has_species = take_setting(given, "gun", gun.species);
  const std::array has_other{take_setting(given, "gun_particles", gun.particles), take_setting(given, "gun_pt", gun.pt),
                             take_setting(given, "gun_eta", gun.eta), take_setting(given, "gun_origin", gun.origin)};
  if (!has_species && std::ranges::count(has_other, true) > 0)
    throw py::type_error{"the settings of the gun need a species, as in gun='muon'"};
  return has_species ? std::optional{gun} : std::nullopt;
}

/// Takes the numbers and switches whose name `is_offered` accepts, and refuses any keyword that is then left.
void take_last_settings(const py::dict& given, SimulationSettings& settings, bool (*is_offered)(std::string_view)) {
  describe_simulation(settings, [&](const char* name, const char*, auto& value, double, double) {
    if (is_offered(name)) take_setting(given, name, value);
  });
  if (!given.empty()) throw py::type_error{"unknown simulation setting " + given.begin()->first.cast<std::string>()};
}

/// With the digits, if they are asked for.
std::pair<SampleTables, std::optional<py::dict>> simulate_tables(const Geometry& geometry, std::uint64_t seed,
                                                                 const py::dict& given) {
  SimulationSettings settings{.seed = seed, .gun = take_gun(given)};
  if (take_setting(given, "hepmc", settings.hepmc)) settings.events = most_events;
  take_last_settings(given, settings, [](std::string_view /*name*/) { return true; });
  const LabelledSample sample = without_gil([&] { return simulate(geometry, settings); });
  return {to_tables(sample), sample.digits ? std::optional{digit_table(*sample.digits, geometry)} : std::nullopt};
}

/// The hits of the sample `with_clusters`.
py::dict labelled_clusters(const SampleTables& tables, const py::dict& clusters) {
  return std::get<1>(to_tables(with_clusters(from_tables(tables), hits_from_table(clusters, std::get<0>(tables)))));
}

/// For rows that all have the same figures.
py::dict figure_table(const std::vector<Figures>& rows) {
  py::dict table;
  for (const auto& figure : rows.front())
    table[figure.first.c_str()] = column_of(rows, [&](const Figures& row) { return row[figure.first]; });
  return table;
}

/// The figures, and the tables by pT and by eta.
py::tuple score_tables(const SampleTables& sample_tables, const ResultTables& result, std::optional<double> min_pt,
                       std::optional<double> max_eta, std::optional<double> min_eta, int min_layers) {
  const LabelledSample sample = from_tables(sample_tables);
  const Reconstruction found = from_tables(result);
  const Score figures = without_gil([&] { return score(sample, found, {min_pt, max_eta, min_eta, min_layers}); });
  const py::dict named{py::arg("min_pt") = figures.min_pt, py::arg("min_eta") = figures.min_eta,
                       py::arg("max_eta") = figures.max_eta, py::arg("min_layers") = figures.min_layers};
  for (const auto& [name, count] : figures.counts()) named[py::cast(name)] = count;
  for (const auto& [name, figure] : figures.figures()) named[py::cast(name)] = figure;
  return py::make_tuple(named, figure_table(figures.by_pt), figure_table(figures.by_eta));
}

/// The tables, the page, the text and the warnings. `scans` has a list of texts for each key.
py::dict study_tables(const std::vector<Geometry>& detectors, const py::dict& scans, const io::RunSettings& tracker,
                      const std::optional<std::filesystem::path>& output, const py::dict& given) {
  study::StudySettings settings{.tracker = tracker.tracker};
  take_setting(given, "species", settings.species);
  take_setting(given, "pt", settings.pt);
  if (Interval eta; take_setting(given, "eta", eta)) settings.eta = eta;
  take_setting(given, "eta_bins", settings.eta_bins);
  take_setting(given, "min_layers", settings.min_layers);
  take_setting(given, "probes", settings.probes);
  take_setting(given, "threads", settings.threads);
  take_setting(given, "seed", settings.simulation.seed);
  take_last_settings(given, settings.simulation, study::is_offered);
  std::vector<study::Scan> listed;
  for (const auto& [key, values] : scans)
    listed.push_back({key.cast<std::string>(), values.cast<std::vector<std::string>>()});
  if (output) io::check_destination(*output, io::FolderKind::study);
  start_kokkos_once(settings.threads);
  const study::Study found = without_gil([&] { return study::run_study(detectors, listed, settings); });
  if (output) study::write_study(*output, found);

  py::dict members{py::arg("html") = study::html_report(found), py::arg("text") = study::text_report(found),
                   py::arg("warnings") = found.warnings};
  for (const auto& [name, member] : study::tables) {
    std::vector<Figures> rows;
    std::vector<std::string> labels;
    for (const study::LayoutFigures& layout : found.layouts) {
      for (const Figures& row : layout.*member) rows.push_back(layout.variant.scanned + row);
      labels.resize(rows.size(), layout.variant.label);
    }
    members[name] = py::dict{py::arg("layout") = py::array{py::cast(labels)}, **figure_table(rows)};
  }
  return members;
}

std::int64_t index_of(std::optional<std::size_t> row) { return row ? static_cast<std::int64_t>(*row) : -1; }

std::tuple<py::dict, py::dict, py::dict> match_tables(const SampleTables& sample_tables, const ResultTables& result,
                                                      int min_layers) {
  const LabelledSample sample = from_tables(sample_tables);
  const Reconstruction found = from_tables(result);
  const Matching matching = without_gil([&] { return match(sample, found.tracks, min_layers); });

  const py::dict tracks;
  tracks["particle_id"] = column_of(matching.tracks, &TrackLabel::particle);
  tracks["matches"] = column_of(matching.tracks, &TrackLabel::matches);
  tracks["wrong_layers"] = column_of(matching.tracks, &TrackLabel::wrong_layers);

  std::vector<ParticleLabel> labels;
  std::vector<TrueParameters> truth;
  for (const TrueParticle& particle : sample.particles) {
    labels.push_back(matching.particles.at(particle.id));
    truth.push_back(true_parameters(particle, sample.geometry.beam));
  }
  const py::dict particles;
  particles["findable"] = column_of(labels, [&](const ParticleLabel& one) { return one.findable(min_layers); });
  particles["found"] = column_of(labels, &ParticleLabel::found);
  particles["perfect_track"] = column_of(labels, [](const ParticleLabel& one) { return index_of(one.perfect_track); });
  particles["pt"] = column_of(truth, &TrueParameters::pt);
  particles["eta"] = column_of(truth, &TrueParameters::eta);
  particles["phi"] = column_of(truth, &TrueParameters::phi);
  particles["d0"] = column_of(truth, &TrueParameters::d0);
  particles["z0"] = column_of(truth, &TrueParameters::z0);

  const py::dict vertices;
  vertices["findable"] =
      column_of(sample.vertices, [](const TrueVertex& one) { return one.charged >= min_findable_charged; });
  vertices["found_vertex"] = column_of(match(sample, found.vertices.value_or(std::vector<FoundVertex>{})), index_of);
  return {tracks, particles, vertices};
}

py::tuple read_tables(const std::filesystem::path& folder, bool truth) {
  if (io::find_digits(folder) && !io::has_hits(folder)) {
    const Geometry geometry = io::read_detector(folder / "detector.json");
    return py::make_tuple(geometry, hit_table({}, geometry), py::none{}, py::none{});
  }
  if (truth && io::find_optional_table(folder, "truth")) {
    return py::cast(to_tables(without_gil([&] { return io::read_labelled_sample(folder); })));
  }
  const Sample sample = without_gil([&] { return io::read_sample(folder); });
  return py::make_tuple(sample.geometry, hit_table(sample.hits, sample.geometry), py::none{}, py::none{});
}

std::optional<py::dict> read_digit_table(const std::filesystem::path& folder) {
  if (!io::find_digits(folder)) return std::nullopt;
  const DigitSample sample = without_gil([&] { return io::read_digit_sample(folder); });
  return digit_table(sample.digits, sample.geometry);
}

void write_tables(const std::filesystem::path& destination, const SampleTables& tables,
                  const std::optional<py::dict>& digits) {
  io::OutputFolder folder{destination, io::FolderKind::sample};
  const auto& [geometry, hits, particles, vertices] = tables;
  if (particles.empty()) {
    io::write_sample_files(folder.path(), geometry, hits_from_table(hits, geometry));
  } else {
    io::write_labelled_files(folder.path(), from_tables(tables));
  }
  if (digits) io::write_digits(folder.path(), geometry, digits_from_table(*digits, geometry));
  folder.commit();
}

}  // namespace

std::vector<Hit> hits_from_table(const py::dict& table, const Geometry& geometry) {
  std::vector<Hit> hits = from_table<Hit>(table);
  put_on_modules(table, geometry, hits);
  const bool has_alpha = table.contains("alpha");
  const py::gil_scoped_release released;
  io::check_hits(geometry, hits);
  for (Hit& hit : hits) {
    if (!has_alpha && hit.module < 0 && geometry.layers[hit.layer].kind == LayerKind::barrel)
      hit.alpha = std::atan2(hit.y, hit.x);
  }
  return hits;
}

void bind_samples(py::module_& module) {
  module.def("read_sample", &read_tables);
  module.def("read_digits", &read_digit_table);
  module.def("labelled_clusters", &labelled_clusters);
  module.def("write_sample", &write_tables);
  module.def("simulate", &simulate_tables);
  module.def("score", &score_tables);
  module.def("match", &match_tables);
  module.def("study", &study_tables);
}

}  // namespace trellis::python

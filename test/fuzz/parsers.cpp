// Whatever a file holds, a parser returns or throws InputError; and what we then write, we can read again.
#include <convert/convert.hpp>
#include <geometry/its2.hpp>
#include <io/calibration_files.hpp>
#include <io/condition_files.hpp>
#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/files.hpp>
#include <io/map_files.hpp>
#include <io/sample_digits.hpp>
#include <io/scoring.hpp>
#include <io/settings_file.hpp>
#include <score/reconstruction.hpp>
#include <support/files.hpp>

namespace trellis::fuzz {

using Path = std::filesystem::path;

const test::Scratch folder;

/// Cuts the input at form feeds into files of these names. The last takes the rest.
void spread(std::string_view bytes, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const std::size_t end = name == names.back() ? bytes.size() : std::min(bytes.find('\f'), bytes.size());
    folder.write(name, bytes.substr(0, end));
    bytes.remove_prefix(std::min(end + 1, bytes.size()));
  }
}

template <class Parse>
void allow_refusal(Parse parse) {
  try {
    parse();
  } catch (const io::InputError&) {
  }
}

/// Lets no exception out, so that a failure to read our own text is a finding.
template <class Reformat>
void require_round_trip(const std::string& text, Reformat reformat) noexcept {
  if (reformat(folder.write("again", text)) != text) std::abort();
}

const Path& sample_with(const std::string& name, std::string_view bytes) {
  static const Path detector = folder.write("detector.json", io::format_detector(Its2::geometry()));
  folder.write(name, bytes);
  return folder.path();
}

/// The same with the two modules that the stored digits name.
Path modular_sample_with(const std::string& name, std::string_view bytes) {
  static const Path detector = folder.write("modular/detector.json", test::contents(test::stored("raw/detector.json")));
  static const Path modules = folder.write("modular/modules.csv", test::contents(test::stored("raw/modules.csv")));
  return folder.write("modular/" + name, bytes).parent_path();
}

void hits_in(const std::string& name, std::string_view bytes) {
  allow_refusal([&] { io::read_sample(sample_with(name, bytes)); });
  io::read_sample(modular_sample_with(name, bytes));
}

void csv_hits(std::string_view bytes) { hits_in("hits.csv", bytes); }
void binary_hits(std::string_view bytes) { hits_in("hits.bin", bytes); }
void csv_digits(std::string_view bytes) { io::read_digit_sample(modular_sample_with("digits.csv", bytes)); }
void binary_digits(std::string_view bytes) { io::read_digit_sample(modular_sample_with("digits.bin", bytes)); }

/// The stored detector takes its layers' places from them. A result's clusters name them.
void modules(std::string_view bytes) {
  static const Geometry stored = io::read_detector(test::stored("raw/detector.json"));
  allow_refusal([&] { io::read_clusters(folder.write("clusters.csv", bytes).parent_path(), stored); });
  io::read_detector(modular_sample_with("modules.csv", bytes) / "detector.json");
}

void detector(std::string_view bytes) {
  const auto reformat = [](const Path& path) { return io::format_detector(io::read_detector(path)); };
  require_round_trip(reformat(folder.write("detector.json", bytes)), reformat);
}

void settings(std::string_view bytes) {
  const auto reformat = [](const Path& path) {
    io::RunSettings values;
    io::read_settings(path, values);
    return io::format_settings(values);
  };
  require_round_trip(reformat(folder.write("settings.toml", bytes)), reformat);
}

void conditions(std::string_view bytes) {
  const Path file = folder.write("table.csv", bytes);
  allow_refusal([&] { io::read_vertices(file); });
  io::read_triggers(file);
}

void maps(std::string_view bytes) {
  const Path file = folder.write("map.csv", bytes);
  allow_refusal([&] { io::read_field_map(file); });
  io::read_material_map(file);
}

/// Those that `trellis score` reads.
void tables(std::string_view bytes) {
  sample_with("hits.csv", "hit_id,layer,x,y,z\n1,0,23,0,0\n2,1,31,0,0\n");
  spread(bytes, {"truth.csv", "particles.csv", "vertices.csv", "result/tracks.csv", "result/vertices.csv"});
  allow_refusal([] { read_reconstruction(folder / "result"); });
  io::read_labelled_sample(folder.path());
}

void npy_tables(std::string_view bytes) {
  spread(bytes, {"tracks.npy", "hit_ids.npy", "vertices.npy"});
  allow_refusal([] { read_reconstruction(folder.path()); });
  io::read_vertices(folder.write("given.npy", bytes));
}

void converters(std::string_view bytes) {
  spread(bytes, {"event-hits.csv", "event-particles.csv", "event-truth.csv", "detectors.csv"});
  allow_refusal([] { convert_trackml(folder.path()); });
  remove(folder / "detectors.csv");
  convert_acts(folder.path());
}

/// Today's files of ACTS.
void acts_files(std::string_view bytes) {
  spread(bytes, {"event-hits.csv", "event-particles.csv", "event-measurements.csv", "event-measurement-simhit-map.csv",
                 "event-cells.csv", "detectors.csv", "material-map.json"});
  allow_refusal([] { convert_acts(folder.path()); });
  convert_acts(folder.path(), {.cells = true});
}

void calibration(std::string_view bytes) {
  spread(bytes, {"calibration.json", "alignment.csv", "hot_pixels.csv", "silent_modules.csv"});
  const io::StoredCalibration stored{folder.path()};
  io::write_calibration(folder.path(), stored.calibration());
  [&]() noexcept { const io::StoredCalibration again{folder.path()}; }();
  // The detector that it would be of.
  Geometry geometry;
  for (const auto& [kind, position, shift] : stored.calibration().layers)
    geometry.layers.push_back({kind, position, 1, 1000, -1000, 1000});
  for (const ModuleCalibration& module : stored.calibration().modules)
    geometry.modules.push_back({module.id, module.layer, module.centre, {1, 0, 0}, {0, 1, 0}, 20, 20, 0.03F, 0.03F});
  geometry = stored.applied_to(geometry);
}

}  // namespace trellis::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  trellis::fuzz::allow_refusal([&] { trellis::fuzz::PARSER({bytes, size}); });
  return 0;
}

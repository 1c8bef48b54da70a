#include <calibrate/calibrate_samples.hpp>
#include <calibrate/kernels.hpp>
#include <io/calibration_files.hpp>
#include <io/errors.hpp>
#include <io/output_folder.hpp>
#include <io/sample.hpp>
#include <reco/engine.hpp>

namespace trellis::calibration {

CalibrationSettings with_tracker(CalibrationSettings settings, const io::RunSettings& run) {
  const io::InputSettings& input = run.input;
  check_argument(input.triggers.empty() && input.peripheral_triggers.empty() && input.vertices.empty(),
                 "a calibration uses all frames and finds its own vertices; leave out the triggers and input.vertices");
  settings.tracker = run.tracker;
  validate(settings);
  return settings;
}

CalibrationReport calibrate_samples(const io::CalibrationOrigin& origin, const std::filesystem::path& output,
                                    int threads, reco::Product product) {
  io::check_destination(output, io::FolderKind::calibration);
  std::vector<io::Sample> loaded;
  std::vector<CalibrationSample> samples;
  for (const std::string& folder : origin.samples) {
    const io::Sample& sample = loaded.emplace_back(io::read_sample(folder));
    samples.push_back({sample.geometry, sample.hits});
  }
  const auto reconstruct = [&](const Geometry& geometry, const Settings& settings, std::span<const Hit> hits) {
    const reco::Layout* const layout = reco::find_layout(geometry);
    check_argument(layout != nullptr, reco::explain_missing_layout(geometry, product));
    return Result{layout->make_engine(threads, geometry, settings)->run(hits, {})};
  };
  CalibrationReport report = kernels::calibrate(samples, reconstruct, origin.settings);

  io::OutputFolder folder{output, io::FolderKind::calibration};
  io::write_calibration(folder.path(), report.calibration, report.modules);
  io::write_calibration_summary(folder.path(), report, origin);
  folder.commit();
  return report;
}

}  // namespace trellis::calibration

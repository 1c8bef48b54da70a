#include <calibrate/calibrate_samples.hpp>
#include <calibrate/kernels.hpp>
#include <io/calibration_files.hpp>
#include <io/check_argument.hpp>
#include <io/errors.hpp>
#include <io/output_folder.hpp>
#include <io/sample_digits.hpp>
#include <map>
#include <reco/clustering.hpp>
#include <reco/layouts.hpp>

namespace trellis::calibration {
namespace {

using MakeEngine = std::function<std::unique_ptr<reco::Engine>(const Geometry&, const Settings&)>;

struct LoadedSample {
  Geometry geometry{};
  std::vector<Hit> hits{};
  std::vector<Digit> digits{};
};

LoadedSample load_one(const std::filesystem::path& folder) {
  if (io::find_digits(folder)) {
    DigitSample sample = io::read_digit_sample(folder);
    return {std::move(sample.geometry), {}, std::move(sample.digits)};
  }
  Sample sample = io::read_sample(folder);
  return {std::move(sample.geometry), std::move(sample.hits)};
}

std::vector<LoadedSample> load(const std::vector<std::string>& folders) {
  check_argument(!folders.empty(), "a calibration needs a sample");
  std::vector<LoadedSample> samples;
  std::map<std::filesystem::path, std::string> names;
  for (const std::string& folder : folders) {
    samples.push_back(load_one(folder));
    if (const auto [earlier, is_new] = names.emplace(std::filesystem::canonical(folder), folder); !is_new)
      throw io::InputError{folder, "is the same sample as " + earlier->second + ", whose tracks would count twice"};
    try {
      require_same_detector(samples.front().geometry, samples.back().geometry);
    } catch (const std::invalid_argument& error) {
      throw io::InputError{folder, "cannot be calibrated together with " + folders.front() + ": " + error.what()};
    }
  }
  return samples;
}

/// Masks the hot pixels of all samples, and turns the other digits into hits.
void cluster(std::vector<LoadedSample>& samples, const MakeEngine& make_engine) {
  std::vector<std::span<const Digit>> digits(samples.size());
  std::ranges::transform(samples, digits.begin(), [](const LoadedSample& sample) { return std::span{sample.digits}; });
  const std::vector<Pixel> hot = kernels::find_hot_pixels(samples.front().geometry, digits);
  for (LoadedSample& sample : samples) {
    sample.geometry.hot_pixels = hot;
    if (sample.digits.empty()) continue;
    reco::Clustering clustering;
    const std::span<const Hit> hits = clustering.run(*make_engine(sample.geometry, {}), sample.digits);
    sample.hits.assign(hits.begin(), hits.end());
    sample.digits = std::vector<Digit>{};
  }
}

}  // namespace

CalibrationSettings with_tracker(CalibrationSettings settings, const io::RunSettings& run) {
  const io::InputSettings& input = run.input;
  check_argument(input.triggers.empty() && input.peripheral_triggers.empty() && input.vertices.empty(),
                 "a calibration uses all frames and finds its own vertices; leave out the triggers and input.vertices");
  settings.tracker = run.tracker;
  validate(settings);
  return settings;
}

CalibrationReport calibrate_samples(const io::CalibrationOrigin& origin, const std::filesystem::path& output,
                                    int threads) {
  io::check_destination(output, io::FolderKind::calibration);
  const MakeEngine make_engine = [&](const Geometry& geometry, const Settings& settings) {
    const reco::Layout* const layout = reco::find_layout(geometry);
    if (layout == nullptr) throw std::invalid_argument{reco::explain_missing_layout(geometry)};
    return layout->make_engine(threads, geometry, settings);
  };
  std::vector<LoadedSample> loaded = load(origin.samples);
  cluster(loaded, make_engine);
  std::vector<CalibrationSample> samples;
  samples.reserve(loaded.size());
  for (LoadedSample& sample : loaded) samples.push_back({std::move(sample.geometry), sample.hits});
  const auto reconstruct = [&](const Geometry& geometry, const Settings& settings, std::span<const Hit> hits) {
    return Result{make_engine(geometry, settings)->run(hits, {})};
  };
  CalibrationReport report = kernels::calibrate(samples, reconstruct, origin.settings);

  io::OutputFolder folder{output, io::FolderKind::calibration};
  io::write_calibration(folder.path(), report.calibration, report.modules);
  io::write_calibration_summary(folder.path(), report, origin);
  folder.commit();
  return report;
}

}  // namespace trellis::calibration

#include <fmt/format.h>

#include <back_end/back_end.hpp>
#include <calibrate/calibrate_samples.hpp>
#include <command/settings_options.hpp>
#include <io/messages.hpp>

namespace trellis::command {
namespace {

class Calibrate : public Subcommand {
 public:
  Usage usage() override {
    Usage usage{
        "calibrate",
        "Find hot pixels, silent modules, time offsets, the beam and the alignment",
        {{"SAMPLE", &samples_, "Sample folders of one detector, with hits or digits", true},
         {"-o,--output", &output_, "The calibration folder, for `trellis reco --calibration`", true},
         {"--uncertainty", &calibration_.uncertainty, "How far sensors may be out of place, in mm rms"},
         {"--min-pt", &calibration_.min_pt, "The softest track that is used, in GeV"},
         {"--most-tracks", &calibration_.most_tracks, "The stiffest so many are used; each takes about 4 kB"},
         {"--threads", &threads_, "Host threads of the tracker: by default one for each core"},
         {"--strict", &strict_, "Exit with status 4 if there is a warning; the folder is still written"}},
        {"trellis calibrate data/its2-raw -o calibration", "trellis calibrate runs/* -o calibration --uncertainty 1"}};
    settings_.add_to(usage.options);
    return usage;
  }

  ExitStatus run() override {
    check_threads(threads_);
    const int threads = threads_.value_or(back_end::default_threads());
    io::CalibrationOrigin origin{version(), samples_, calibration_};
    const io::RunSettings settings = settings_.settings();
    try {
      origin.settings = calibration::with_tracker(calibration_, settings);
    } catch (const std::invalid_argument& error) {
      throw UsageError{error.what()};
    }
    back_end::unbind_new_threads();
    const auto kokkos = back_end::start(threads);
    const CalibrationReport report = calibration::calibrate_samples(origin, output_, threads);
    for (const std::string& warning : report.warnings) io::warn(warning);
    fmt::print("{}", io::format_calibration(report));
    return strict_ && !report.warnings.empty() ? ExitStatus::warned : ExitStatus::success;
  }

 private:
  std::vector<std::string> samples_;
  std::filesystem::path output_;
  CalibrationSettings calibration_;
  SettingsOptions settings_;
  std::optional<int> threads_;
  bool strict_ = false;
};

const Register<Calibrate> registered;

}  // namespace
}  // namespace trellis::command

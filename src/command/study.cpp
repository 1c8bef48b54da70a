#include <fmt/format.h>

#include <back_end/back_end.hpp>
#include <command/number_options.hpp>
#include <command/settings_options.hpp>
#include <command/simulation_options.hpp>
#include <io/built_in_detectors.hpp>
#include <io/output_folder.hpp>
#include <study/report.hpp>

namespace trellis::command {
namespace {

class StudyCommand : public Subcommand {
 public:
  Usage usage() override {
    Usage usage{
        "study",
        "Report the acceptance, material, efficiency and resolutions of layouts",
        {{"DETECTOR", &detectors_, "Built-in detectors' names, or detector.json files", true},
         {"-o,--output", &output_, "The folder for the report and its tables", true},
         {"--scan", &scans_,
          "KEY=A,B,... tries values of one number of the detector, or factors such as 2x; may be repeated"},
         {"--analytic", &analytic_, "Only compute from the Kalman covariance, and simulate nothing"},
         {"--species", &settings_.species, "Of the probes: electron, muon, pion, kaon or proton"},
         {"--pt", &pt_, "Their pT in GeV (default 0.1,0.2,0.5,1,2,5,10,30,100)"},
         {"--eta", &eta_, "Their largest |eta|, or a signed LOW:HIGH (default: what the layouts cover)"},
         {"--eta-bins", &settings_.eta_bins, "Bins in that range"},
         {"--probes", &settings_.probes, "Particles to simulate for each pT and bin"},
         {"--layers", &settings_.min_layers, "Fewest layers of an accepted particle (default 4; 3 if none has more)"},
         {"--threads", &threads_, "Host threads of the tracker: by default one for each core"}},
        {"trellis study its3 -o report", "trellis study its2 its3 mine.json --dn-deta 2000 -o central",
         "trellis study mine.json --scan layers.0.radius=15,20,25 --scan bz=0.5,1 -o scan",
         "trellis study epic-svt --analytic --scan layers.disks.x_over_x0=0.5x,1x,2x --eta 1:4 -o disks"}};
    simulation_.add_to(usage.options, study::is_offered);
    tracker_.add_to(usage.options);
    return usage;
  }

  ExitStatus run() override {
    check_threads(threads_);
    io::check_destination(output_, io::FolderKind::study);
    std::vector<Geometry> geometries(detectors_.size());
    std::ranges::transform(detectors_, geometries.begin(), io::load_detector);
    const study::Study found = run_on(geometries);
    study::write_study(output_, found);
    for (const std::string& warning : found.warnings) io::warn(warning);
    fmt::print("{}\nThe report is {}\n", study::text_report(found), (output_ / io::study_marker).string());
    return ExitStatus::success;
  }

 private:
  study::Study run_on(std::span<const Geometry> geometries) {
    if (!pt_.empty()) settings_.pt = parse_numbers(pt_, ',', "--pt takes numbers with commas between them");
    if (!eta_.empty()) settings_.eta = parse_eta_range(eta_);
    if (analytic_) settings_.probes = 0;
    settings_.simulation = simulation_.settings();
    settings_.tracker = tracker_.settings().tracker;
    settings_.threads = threads_.value_or(back_end::default_threads());
    std::vector<study::Scan> scans;
    for (const std::string& scan : scans_) {
      const std::vector<std::string> sides = io::split(scan, '=');
      if (sides.size() != 2) throw UsageError{"--scan needs KEY=A,B,..., not " + io::excerpt(scan)};
      scans.push_back({sides[0], io::split(sides[1], ',')});
    }
    const auto kokkos = settings_.probes > 0 ? back_end::start(settings_.threads) : nullptr;
    try {
      return study::run_study(geometries, scans, settings_);
    } catch (const std::invalid_argument& error) {
      throw UsageError{error.what()};
    }
  }

  std::vector<std::string> detectors_, scans_;
  std::filesystem::path output_;
  std::string pt_, eta_;
  bool analytic_ = false;
  std::optional<int> threads_;
  study::StudySettings settings_;
  SimulationOptions simulation_{settings_.simulation};
  SettingsOptions tracker_;
};

const Register<StudyCommand> registered;

}  // namespace
}  // namespace trellis::command

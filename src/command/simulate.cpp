#include <fmt/format.h>
#include <command/number_options.hpp>
#include <command/simulation_options.hpp>
#include <io/built_in_detectors.hpp>
#include <io/output_folder.hpp>
#include <simulate/simulate.hpp>

namespace trellis::command {
namespace {

class SimulateCommand : public Subcommand {
 public:
  Usage usage() override {
    Usage usage{"simulate",
                "Make a sample, with truth, for any detector",
                {{"--detector", &detector_, "A built-in detector's name, or a detector.json", true},
                 {"-o,--output", &output_, "The sample folder to create", true},
                 {"--format", &format_, "Of the tables", false, {"gzip", "csv", "binary"}},
                 {"--events", &events_, "Bunch crossings: by default 1, or all that --hepmc holds."},
                 {"--hepmc", &hepmc_, "Take the collisions from a generator's HepMC3 or HepMC2 file."},
                 {"--gun", &species_, "Shoot electron, muon, pion, kaon or proton; + or - behind it fixes the charge."},
                 {"--gun-particles", &gun_particles_, "Particles in each of its collisions (default 1)."},
                 {"--gun-pt", &gun_pt_, "Their pT in GeV, or LOW:HIGH, even in its logarithm (default 1)."},
                 {"--gun-eta", &gun_eta_, "Their eta, or LOW:HIGH (default -1:1)."},
                 {"--gun-origin", &gun_origin_, "X,Y,Z in mm, in place of the luminous region."}},
                {"trellis simulate --detector its3 --dn-deta 2000 -o central",
                 "trellis simulate --detector cms-phase2 --pile-up 200 --dn-deta 6 --max-eta 4 -o crossing",
                 "trellis simulate --detector mine.json --events 500 --rate 500 --dn-deta 7 --noise 2 -o pp",
                 "trellis simulate --detector its2 --events 100 --digits --hot-pixels 50 -o raw",
                 "trellis simulate --detector trackml --events 1000 --gun muon --gun-pt 1:1000 --gun-eta 0:3 -o muons",
                 "trellis simulate --detector cms-phase2 --hepmc ttbar.hepmc.gz -o ttbar"}};
    simulation_.add_to(usage.options, [](std::string_view name) { return name != "events"; });
    return usage;
  }

  ExitStatus run() override {
    const SimulationSettings settings = checked_settings();
    const Geometry geometry =
        settings.digits ? io::load_detector_with_modules(detector_) : io::load_detector(detector_);
    io::OutputFolder folder{output_, io::FolderKind::sample};
    const LabelledSample sample = simulate(geometry, settings);
    io::write_labelled_files(folder.path(), sample,
                             format_ == "csv"      ? io::HitsFormat::csv
                             : format_ == "binary" ? io::HitsFormat::binary
                                                   : io::HitsFormat::gzipped_csv);
    folder.commit();
    fmt::print("{}: {} collisions, {} particles, {} hits{}\n", output_.string(), sample.vertices.size(),
               sample.particles.size(), sample.hits.size(),
               sample.digits ? fmt::format(", {} digits", sample.digits->size()) : "");
    return ExitStatus::success;
  }

 private:
  [[nodiscard]] std::optional<Gun> gun() const {
    if (species_.empty()) {
      if (!gun_particles_ && (gun_pt_ + gun_eta_ + gun_origin_).empty()) return std::nullopt;
      throw UsageError{"the options of the gun need a species, as in --gun muon"};
    }
    Gun gun{.species = species_};
    if (gun_particles_) gun.particles = *gun_particles_;
    if (!gun_pt_.empty()) gun.pt = parse_interval(gun_pt_, "--gun-pt");
    if (!gun_eta_.empty()) gun.eta = parse_interval(gun_eta_, "--gun-eta");
    if (gun_origin_.empty()) return gun;
    const std::string form = "--gun-origin takes X,Y,Z";
    const std::vector<double> origin = parse_numbers(gun_origin_, ',', form);
    if (origin.size() != 3) throw UsageError{form + ", not " + io::excerpt(gun_origin_)};
    gun.origin = {origin[0], origin[1], origin[2]};
    return gun;
  }

  SimulationSettings checked_settings() {
    SimulationSettings settings = simulation_.settings();
    settings.events = events_.value_or(hepmc_.empty() ? settings.events : most_events);
    settings.gun = gun();
    settings.hepmc = hepmc_;
    try {
      validate(settings);
    } catch (const std::invalid_argument& error) {
      throw UsageError{error.what()};
    }
    return settings;
  }

  std::string detector_, format_ = "gzip", species_, gun_pt_, gun_eta_, gun_origin_;
  std::filesystem::path output_, hepmc_;
  std::optional<int> events_, gun_particles_;
  SimulationOptions simulation_;
};

const Register<SimulateCommand> registered;

}  // namespace
}  // namespace trellis::command

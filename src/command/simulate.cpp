#include <fmt/core.h>
#include <algorithm>
#include <command/subcommand.hpp>
#include <io/built_in_detectors.hpp>
#include <io/output_folder.hpp>
#include <map>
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
                 {"--seed", &settings_.seed, "The same seed and settings give the same sample"}},
                {"trellis simulate --detector its3 --dn-deta 2000 -o central",
                 "trellis simulate --detector cms-phase2 --pile-up 200 --dn-deta 6 --max-eta 4 -o crossing",
                 "trellis simulate --detector mine.json --events 500 --rate 500 --dn-deta 7 --noise 2 -o pp",
                 "trellis simulate --detector its2 --events 100 --digits --hot-pixels 50 -o raw"}};
    describe_simulation(settings_, [&]<class Value>(std::string name, const char* help, Value& value, double, double) {
      std::ranges::replace(name, '_', '-');
      if constexpr (std::is_same_v<Value, bool>) {
        // A switch is a flag that reverses its default.
        usage.options.push_back(
            {(value ? "--no-" : "--") + name, &reversed_[&value], value ? fmt::format("Turn off: {}", help) : help});
      } else {
        usage.options.push_back({"--" + name, &value, help});
      }
    });
    return usage;
  }

  ExitStatus run() override {
    for (const auto& [value, reversed] : reversed_) *value = *value != reversed;
    try {
      validate(settings_);
    } catch (const std::invalid_argument& error) {
      throw UsageError{error.what()};
    }
    const Geometry geometry =
        settings_.digits ? io::load_detector_with_modules(detector_) : io::load_detector(detector_);
    io::OutputFolder folder{output_, io::FolderKind::sample};
    const LabelledSample sample = simulate(geometry, settings_);
    io::write_labelled_sample(folder.path(), sample,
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
  std::string detector_, format_ = "gzip";
  std::filesystem::path output_;
  SimulationSettings settings_;
  std::map<bool*, bool> reversed_;
};

const Register<SimulateCommand> registered;

}  // namespace
}  // namespace trellis::command

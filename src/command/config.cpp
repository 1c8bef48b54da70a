#include <fmt/format.h>

#include <back_end/back_end.hpp>
#include <command/settings_options.hpp>
#include <io/built_in_detectors.hpp>
#include <io/errors.hpp>
#include <io/plan_text.hpp>
#include <io/settings_file.hpp>
#include <reco/engine.hpp>

namespace trellis::command {
namespace {

class Config : public Subcommand {
 public:
  Usage usage() override {
    Usage usage{"config",
                "Print every setting, with its unit and meaning, as TOML",
                {{"--detector", &detector_, "Also show the plan for a built-in detector, a detector.json or a sample"}},
                {"trellis config --preset thorough > mine.toml", "trellis config --config mine.toml --set passes=2",
                 "trellis config --detector cms-phase1"}};
    settings_.add_to(usage.options);
    return usage;
  }

  ExitStatus run() override {
    const io::RunSettings settings = settings_.settings();
    fmt::print("{}{}", io::format_settings(settings), detector_.empty() ? "" : plan_for(settings.tracker));
    return ExitStatus::success;
  }

 private:
  [[nodiscard]] std::string plan_for(const Settings& settings) const {
    const Geometry geometry = io::load_detector(detector_);
    const reco::Layout* const layout = reco::find_layout(geometry);
    if (layout == nullptr) throw io::InputError{detector_, reco::explain_missing_layout(geometry)};
    const auto kokkos = back_end::start(1);
    return fmt::format("\n# The plan on topology {}, for stiff tracks from the centre of the luminous region.\n{}",
                       layout->name, io::format_plan(settings, layout->make_engine(1, geometry, settings)->plan()));
  }

  std::string detector_;
  SettingsOptions settings_;
};

const Register<Config> registered;

}  // namespace
}  // namespace trellis::command

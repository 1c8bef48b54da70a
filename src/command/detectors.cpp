#include <fmt/format.h>

#include <command/subcommand.hpp>
#include <io/built_in_detectors.hpp>
#include <io/detector_file.hpp>
#include <io/output_folder.hpp>
#include <reco/engine.hpp>

namespace trellis::command {
namespace {

void list_detectors() {
  fmt::print("name             barrels    disks   field  runs on\n");
  for (const Geometry& geometry : io::built_in_detectors()) {
    const LayerCounts counts = count_layers(geometry);
    const reco::Layout* layout = reco::find_layout(geometry);
    fmt::print("{:<16} {:>7}  {:>2} + {:>2} {:>5} T  {}\n", geometry.name, counts.barrels, counts.forward_disks,
               counts.backward_disks, geometry.bz, layout != nullptr ? layout->name : "nothing in this build");
  }
}

class Detectors : public Subcommand {
 public:
  Usage usage() override {
    return {"detectors",
            "List the built-in detectors, or print one as a detector.json to edit",
            {{"NAME", &name_, "The detector to print"},
             {"-o,--output", &output_, "Write it to this new folder instead, with its modules.csv if it has modules"}},
            {"trellis detectors", "trellis detectors its2 > detector.json", "trellis detectors its2 -o its2-chips"}};
  }

  ExitStatus run() override {
    if (name_.empty()) {
      if (!output_.empty()) throw UsageError{"--output needs the NAME of a detector"};
      list_detectors();
    } else if (!output_.empty()) {
      const Geometry geometry = io::load_detector_with_modules(name_);
      io::OutputFolder folder{output_, io::FolderKind::sample};
      io::write_detector(folder.path() / "detector.json", geometry);
      folder.commit();
      fmt::print("{}: {} layers, {} modules\n", output_.string(), geometry.layers.size(), geometry.modules.size());
    } else {
      fmt::print("{}", io::format_detector(io::load_detector(name_), io::Envelope::depths));
    }
    return ExitStatus::success;
  }

 private:
  std::string name_;
  std::filesystem::path output_;
};

const Register<Detectors> registered;

}  // namespace
}  // namespace trellis::command

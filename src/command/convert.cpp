#include <fmt/format.h>
#include <command/subcommand.hpp>
#include <convert/convert.hpp>
#include <io/messages.hpp>
#include <io/output_folder.hpp>
#include <sstream>

namespace trellis::command {
namespace {

class ConvertCommand : public Subcommand {
 public:
  Usage usage() override {
    return {
        "convert",
        "Turn ACTS's events, or an event of the TrackML challenge, into a sample",
        {{"FORMAT", &format_, "Whose files these are", true, {"trackml", "acts"}},
         {"PATH", &input_, "A folder of events, or one event's hits file", true},
         {"-o,--output", &output_, "The sample folder to create", true},
         {"--bz", &options_.bz, "A uniform field, in T; for ACTS it is otherwise measured from the truth"},
         {"--geometry", &geometry_, "ACTS: a detectors.csv, or a JSON map of surfaces or material; may be repeated"},
         {"--x-over-x0", &options_.x_over_x0, "ACTS: the material of every layer, in the place of the files'"},
         {"--resolution", &options_.resolution, "ACTS: the error, in mm, of hits whose files tell none"},
         {"--volumes", &volumes_, "ACTS: take only these volumes, such as 7,8,9"},
         {"--skip", &options_.skip, "ACTS: pass over so many events"},
         {"--events", &options_.events, "ACTS: take at most so many events"},
         {"--cells", &options_.cells, "ACTS: write the cells as digits, for Trellis to cluster"}},
        {"trellis convert acts data/acts-pions -o pions", "trellis convert acts csv --volumes 7,8,9 --bz 2 -o pixels",
         "trellis convert trackml train_1/event000001000-hits.csv -o event1000"}};
  }

  ExitStatus run() override {
    options_.geometry = {geometry_.begin(), geometry_.end()};
    io::OutputFolder folder{output_, io::FolderKind::sample};
    const Conversion conversion = convert();
    write_conversion(folder.path(), conversion);
    folder.commit();
    for (const std::string& note : conversion.notes) fmt::print(stderr, "trellis: {}\n", note);
    const LabelledSample& sample = conversion.sample;
    fmt::print("{}: {} collisions, {} particles, {} hits", output_.string(), sample.vertices.size(),
               sample.particles.size(), sample.hits.size());
    if (format_ == "acts") {
      fmt::print(" in {} events, on {} layers with {} modules", conversion.events.size(), sample.geometry.layers.size(),
                 sample.geometry.modules.size());
    }
    fmt::print("\n");
    return ExitStatus::success;
  }

 private:
  Conversion convert() try {
    options_.volumes = listed_volumes();
    if (format_ == "acts") return convert_acts(input_, options_);
    if (options_ != ActsOptions{.bz = options_.bz}) throw UsageError{"of these options, 'trackml' takes only --bz"};
    return convert_trackml(input_, options_.bz);
  } catch (const std::invalid_argument& error) {
    throw UsageError{error.what()};
  }

  [[nodiscard]] std::vector<int> listed_volumes() const {
    std::vector<int> volumes;
    std::istringstream list{volumes_};
    for (std::string word; std::getline(list, word, ',');) {
      if (!io::parse_plain(io::trim(word), volumes.emplace_back()))
        throw UsageError{"--volumes needs numbers between commas, not " + io::excerpt(volumes_)};
    }
    return volumes;
  }

  std::string format_, volumes_;
  std::filesystem::path input_, output_;
  std::vector<std::string> geometry_;
  ActsOptions options_;
};

const Register<ConvertCommand> registered;

}  // namespace
}  // namespace trellis::command

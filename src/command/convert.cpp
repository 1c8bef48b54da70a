#include <fmt/core.h>
#include <command/subcommand.hpp>
#include <convert/convert.hpp>
#include <io/output_folder.hpp>

namespace trellis::command {
namespace {

class ConvertCommand : public Subcommand {
 public:
  Usage usage() override {
    return {
        "convert",
        "Turn an event of the TrackML challenge, or of ACTS, into a sample",
        {{"FORMAT", &format_, "Whose files these are", true, {"trackml", "acts"}},
         {"PATH", &input_, "An event's hits file, or a folder that holds one event", true},
         {"-o,--output", &output_, "The sample folder to create", true}},
        {"trellis convert trackml train_1/event000001000-hits.csv -o event1000", "trellis convert acts csv -o muons"}};
  }

  ExitStatus run() override {
    io::OutputFolder folder{output_, io::FolderKind::sample};
    const auto [sample, has_truth, notes] = format_ == "acts" ? convert_acts(input_) : convert_trackml(input_);
    if (has_truth) {
      io::write_labelled_sample(folder.path(), sample);
    } else {
      io::write_sample(folder.path(), sample.geometry, sample.hits);
    }
    folder.commit();
    for (const std::string& note : notes) fmt::print(stderr, "trellis: {}\n", note);
    fmt::print("{}: {} collisions, {} particles, {} hits\n", output_.string(), sample.vertices.size(),
               sample.particles.size(), sample.hits.size());
    return ExitStatus::success;
  }

 private:
  std::string format_;
  std::filesystem::path input_, output_;
};

const Register<ConvertCommand> registered;

}  // namespace
}  // namespace trellis::command

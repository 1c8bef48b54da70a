#include <fmt/format.h>
#include <command/subcommand.hpp>
#include <convert/convert.hpp>
#include <io/output_folder.hpp>

namespace trellis::command {
namespace {

class ExportCommand : public Subcommand {
 public:
  Usage usage() override {
    return {"export",
            "Write a result's tracks as ACTS's tables, with ACTS's ids and parameters",
            {{"FORMAT", &format_, "Whose files to write", true, {"acts"}},
             {"SAMPLE", &sample_, "The folder that 'trellis convert acts' made", true},
             {"RESULT", &result_, "Its result, made with --set output.covariances=true", true},
             {"-o,--output", &output_, "The folder to create", true}},
            {"trellis export acts pions result -o tracks"}};
  }

  ExitStatus run() override {
    io::OutputFolder folder{output_, io::FolderKind::sample};  // which replaces nothing
    const auto [events, tracks, notes] = export_acts(sample_, result_, folder.path());
    folder.commit();
    for (const std::string& note : notes) fmt::print(stderr, "trellis: {}\n", note);
    fmt::print("{}: {} tracks in {} events\n", output_.string(), tracks, events);
    return ExitStatus::success;
  }

 private:
  std::string format_;
  std::filesystem::path sample_, result_, output_;
};

const Register<ExportCommand> registered;

}  // namespace
}  // namespace trellis::command

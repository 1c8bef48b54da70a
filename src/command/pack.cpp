#include <fmt/core.h>

#include <command/subcommand.hpp>
#include <io/output_folder.hpp>
#include <io/sample.hpp>

namespace trellis::command {
namespace {

class Pack : public Subcommand {
 public:
  Usage usage() override {
    return {"pack",
            "Copy a sample, with its hits in the binary form that loads fastest",
            {{"SAMPLE", &sample_, "A sample folder", true},
             {"-o,--output", &output_, "The new sample folder", true},
             {"--csv", &csv_, "Write hits.csv instead, which undoes the packing"}},
            {"trellis pack data/its2-pbpb -o packed", "trellis pack packed --csv -o plain"}};
  }

  ExitStatus run() override {
    io::check_destination(output_, io::FolderKind::sample);
    const io::Sample sample = io::read_sample(sample_);
    io::OutputFolder folder{output_, io::FolderKind::sample};
    io::write_sample(folder.path(), sample.geometry, sample.hits, csv_ ? io::HitsFormat::csv : io::HitsFormat::binary);
    const std::filesystem::path hits = io::find_hits(sample_);
    for (const std::filesystem::path& file : std::filesystem::directory_iterator{sample_}) {
      if (file == hits || !is_regular_file(file)) continue;
      copy_file(file, folder.path() / file.filename(), std::filesystem::copy_options::skip_existing);
    }
    folder.commit();
    fmt::print("{}: {} hits\n", output_.string(), sample.hits.size());
    return ExitStatus::success;
  }

 private:
  std::filesystem::path sample_, output_;
  bool csv_ = false;
};

const Register<Pack> registered;

}  // namespace
}  // namespace trellis::command

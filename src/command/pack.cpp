#include <fmt/format.h>

#include <command/subcommand.hpp>
#include <io/detector_file.hpp>
#include <io/output_folder.hpp>
#include <io/sample_digits.hpp>

namespace trellis::command {
namespace {

class Pack : public Subcommand {
 public:
  Usage usage() override {
    return {"pack",
            "Copy a sample, with its hits or digits in the binary form that loads fastest",
            {{"SAMPLE", &sample_, "A sample folder", true},
             {"-o,--output", &output_, "The new sample folder", true},
             {"--csv", &csv_, "Write hits.csv or digits.csv instead, which undoes the packing"}},
            {"trellis pack data/its2-pbpb -o packed", "trellis pack packed --csv -o plain"}};
  }

  ExitStatus run() override {
    io::check_destination(output_, io::FolderKind::sample);
    const std::filesystem::path input = io::find_input(sample_);
    io::OutputFolder folder{output_, io::FolderKind::sample};
    const std::string contents = io::find_digits(sample_) ? pack_digits(folder.path()) : pack_hits(folder.path());
    const bool has_modules = exists(folder.path() / "modules.csv");
    for (const std::filesystem::path& file : std::filesystem::directory_iterator{sample_}) {
      if (file == input || (has_modules && file.filename() == "modules.csv.gz") || !is_regular_file(file)) continue;
      copy_file(file, folder.path() / file.filename(), std::filesystem::copy_options::skip_existing);
    }
    folder.commit();
    fmt::print("{}: {}\n", output_.string(), contents);
    return ExitStatus::success;
  }

 private:
  [[nodiscard]] io::HitsFormat format() const { return csv_ ? io::HitsFormat::csv : io::HitsFormat::binary; }

  [[nodiscard]] std::string pack_hits(const std::filesystem::path& folder) const {
    const Sample sample = io::read_sample(sample_);
    io::write_sample_files(folder, sample.geometry, sample.hits, format());
    return fmt::format("{} hits", sample.hits.size());
  }

  [[nodiscard]] std::string pack_digits(const std::filesystem::path& folder) const {
    auto [geometry, digits] = io::read_digit_sample(sample_);
    std::string contents = fmt::format("{} digits", digits.size());
    io::write_detector(folder / "detector.json", geometry);
    io::write_digits(folder, geometry, std::move(digits), format());
    return contents;
  }

  std::filesystem::path sample_, output_;
  bool csv_ = false;
};

const Register<Pack> registered;

}  // namespace
}  // namespace trellis::command

#include <fmt/core.h>
#include <cmath>
#include <command/range_options.hpp>
#include <io/errors.hpp>
#include <score/clusters.hpp>
#include <score/score.hpp>

namespace trellis::command {
namespace {

std::string show(double figure) { return std::isnan(figure) ? "-" : fmt::format("{:.4f}", figure); }

void print_json(const Score& score) {
  std::string members;
  for (const auto& [name, count] : score.counts()) members += fmt::format(", \"{}\": {}", name, count);
  for (const auto& [name, figure] : score.figures()) {
    members += fmt::format(", \"{}\": {}", name, std::isfinite(figure) ? fmt::format("{}", figure) : "null");
  }
  fmt::print("{{{}}}\n", members.substr(2));
}

void print_table(const std::string& sample, const Score& score) {
  fmt::print("{}: pT > {} GeV, |eta| < {}\n", sample, score.min_pt, score.max_eta);
  for (const auto& [name, count] : score.counts()) fmt::print("  {:<18}{:>10}\n", name, count);
  for (const auto& [name, figure] : score.figures()) fmt::print("  {:<18}{:>10}\n", name, show(figure));
  constexpr auto row = "  {:<12}{:>9}{:>12}{:>9}\n";
  fmt::print(row, "pT (GeV)", "findable", "efficiency", "perfect");
  for (const PtBin& bin : score.bins) {
    fmt::print(row, fmt::format("{}-{}", bin.low, bin.high), bin.findable, show(bin.efficiency), show(bin.perfect));
  }
}

class ScoreCommand : public Subcommand {
 public:
  Usage usage() override {
    Usage usage{"score",
                "Compare a result with the truth of its sample",
                {{"SAMPLE", &sample_, "A sample folder with truth", true},
                 {"RESULT", &result_, "A folder with tracks and, optionally, vertices, as .csv or .npy", true},
                 {"--json", &json_, "Print the figures as one JSON object"}},
                {"trellis score data/its2-pbpb result", "trellis score data/pixel-ttbar result --pt 0.9 --json"}};
    range_.add_to(usage.options);
    return usage;
  }

  ExitStatus run() override {
    const Score figures = score_folders(range_.range());
    if (json_) {
      print_json(figures);
    } else {
      print_table(std::filesystem::canonical(sample_).filename().string(), figures);
    }
    return ExitStatus::success;
  }

 private:
  [[nodiscard]] Score score_folders(const ScoreRange& range) const {
    LabelledSample sample = io::read_labelled_sample(sample_);
    const Reconstruction found = read_reconstruction(result_);
    try {
      if (const auto clusters = read_clusters(result_, sample.geometry))
        sample = with_clusters(std::move(sample), *clusters);
      return score(sample, found, range);
    } catch (const std::invalid_argument& error) {
      throw io::InputError{result_, error.what()};
    }
  }

  std::filesystem::path sample_, result_;
  RangeOptions range_;
  bool json_ = false;
};

const Register<ScoreCommand> registered;

}  // namespace
}  // namespace trellis::command

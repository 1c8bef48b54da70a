#include <fmt/format.h>
#include <cmath>
#include <command/number_options.hpp>
#include <io/errors.hpp>
#include <io/files.hpp>
#include <io/scoring.hpp>
#include <score/score.hpp>

namespace trellis::command {
namespace {

std::string show(double figure) { return std::isnan(figure) ? "-" : fmt::format("{:.4f}", figure); }

std::string json_members(const auto& figures) {
  std::vector<std::string> members;
  members.reserve(figures.size());
  for (const auto& [name, figure] : figures)
    members.push_back(fmt::format("\"{}\": {}", name, std::isfinite(figure) ? fmt::format("{}", figure) : "null"));
  return io::join(members);
}

std::string json_rows(const std::vector<Figures>& table) {
  std::vector<std::string> rows;
  rows.reserve(table.size());
  for (const Figures& row : table) rows.push_back("{" + json_members(row) + "}");
  return io::join(rows);
}

void print_json(const Score& score) {
  fmt::print("{{{}, {}, \"by_pt\": [{}], \"by_eta\": [{}]}}\n", json_members(score.counts()),
             json_members(score.figures()), json_rows(score.by_pt), json_rows(score.by_eta));
}

void print_table(const std::string& sample, const Score& score) {
  fmt::print("{}: pT > {} GeV, {}{}\n", sample, score.min_pt,
             score.min_eta == -score.max_eta ? fmt::format("|eta| < {}", score.max_eta)
                                             : fmt::format("{} < eta < {}", score.min_eta, score.max_eta),
             score.min_layers == min_findable_layers ? "" : fmt::format(", {} layers or more", score.min_layers));
  for (const auto& [name, count] : score.counts()) fmt::print("  {:<18}{:>10}\n", name, count);
  for (const auto& [name, figure] : score.figures()) fmt::print("  {:<18}{:>10}\n", name, show(figure));
  constexpr auto row = "  {:<12}{:>9}{:>12}{:>9}\n";
  fmt::print(row, "pT (GeV)", "findable", "efficiency", "perfect");
  for (const Figures& bin : score.by_pt) {
    fmt::print(row, fmt::format("{}-{}", bin["min_pt"], bin["max_pt"]), bin["findable"], show(bin["efficiency"]),
               show(bin["perfect"]));
  }
}

class ScoreCommand : public Subcommand {
 public:
  Usage usage() override {
    return {"score",
            "Compare a result with the truth of its sample",
            {{"SAMPLE", &sample_, "A sample folder with truth", true},
             {"RESULT", &result_, "A folder with tracks and, optionally, vertices, as .csv or .npy", true},
             {"--json", &json_, "Print the figures, and their tables by pT and eta, as one JSON object"},
             {"--pt", &range_.min_pt, "Lowest pT in GeV (default 0.15; 0.3 with disks)"},
             {"--eta", &eta_, "Largest |eta|, or a signed LOW:HIGH (default 1; 2.5 with disks)"},
             {"--layers", &range_.min_layers, "Fewest layers on which a findable particle has hits"}},
            {"trellis score data/its2-pbpb result", "trellis score data/pixel-ttbar result --pt 0.9 --json",
             "trellis score data/pixel-ttbar result --eta -3:-2 --layers 3"}};
  }

  ExitStatus run() override {
    const Score figures = score_folders(checked_range());
    if (json_) {
      print_json(figures);
    } else {
      print_table(std::filesystem::canonical(sample_).filename().string(), figures);
    }
    return ExitStatus::success;
  }

 private:
  [[nodiscard]] ScoreRange checked_range() const {
    if (!(range_.min_pt.value_or(0) >= 0)) throw UsageError{"--pt must be at least 0"};
    if (range_.min_layers < fewest_track_hits || range_.min_layers > max_layers)
      throw UsageError{fmt::format("--layers must be from {} to {}", fewest_track_hits, max_layers)};
    if (eta_.empty()) return range_;
    const Interval eta = parse_eta_range(eta_);
    return {range_.min_pt, eta.high, eta.low, range_.min_layers};
  }

  [[nodiscard]] Score score_folders(const ScoreRange& range) const {
    LabelledSample sample = io::read_labelled_sample(sample_);
    const Reconstruction found = read_reconstruction(result_);
    try {
      if (const auto clusters = io::read_clusters(result_, sample.geometry))
        sample = with_clusters(std::move(sample), *clusters);
      return score(sample, found, range);
    } catch (const std::invalid_argument& error) {
      throw io::InputError{result_, error.what()};
    }
  }

  std::filesystem::path sample_, result_;
  ScoreRange range_;
  std::string eta_;
  bool json_ = false;
};

const Register<ScoreCommand> registered;

}  // namespace
}  // namespace trellis::command

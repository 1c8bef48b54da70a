#pragma once

#include <command/subcommand.hpp>
#include <score/score.hpp>

namespace trellis::command {

/// The options that choose which particles count.
class RangeOptions {
 public:
  void add_to(std::vector<Option>& options) {
    options.push_back({"--pt", &range_.min_pt, "Lowest pT in GeV (default 0.15; 0.3 with disks)"});
    options.push_back({"--eta", &range_.max_eta, "Largest |eta| (default 1; 2.5 with disks)"});
  }

  [[nodiscard]] ScoreRange range() const {
    if (!(range_.min_pt.value_or(0) >= 0 && range_.max_eta.value_or(1) > 0)) {
      throw UsageError{"--pt must be at least 0, and --eta above 0"};
    }
    return range_;
  }

 private:
  ScoreRange range_;
};

}  // namespace trellis::command

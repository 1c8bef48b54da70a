#pragma once

#include <catch2/catch.hpp>
#include <geometry/alice3.hpp>
#include <geometry/any_layout.hpp>
#include <geometry/cms.hpp>
#include <geometry/its2.hpp>
#include <geometry/trackml.hpp>
#include <nlohmann/json.hpp>
#include <reco/layouts.hpp>
#include <score/score.hpp>
#include <simulate/simulate.hpp>
#include <support/command.hpp>

/// Reconstructs any layout through the command, which has the pipeline compiled for each.
namespace trellis::test {

template <class One, class... Detectors>
inline constexpr bool is_among = (std::is_same_v<One, Detectors> || ...);

template <class... Detectors>
bool fits_one_of(const Geometry& geometry) {
  return (reco::serves(reco::layout_of<Detectors>(""), geometry) || ...);
}

/// Whether this build has no topology for the detector, which the test's output then says. A full build skips nothing.
inline bool skip_if_not_built(const Geometry& geometry) {
  if (fits_one_of<TRELLIS_BUILT_TOPOLOGIES>(geometry)) return false;
  CAPTURE(geometry.name);
  REQUIRE(TRELLIS_FEW_TOPOLOGIES);
  WARN("skipped " << geometry.name << ": TRELLIS_TOPOLOGIES has no topology that serves it");
  return true;
}

struct CommandResult {
  Reconstruction found;
  nlohmann::json counters;
  std::string errors;
};

/// The command must succeed.
inline CommandResult run_command(const LabelledSample& sample, const std::string& options = "") {
  const Scratch folder;
  io::write_sample_files(folder.path(), sample.geometry, sample.hits, io::HitsFormat::binary);
  const Scratch results;
  const Outcome outcome = run_trellis(results, "reco '" + folder.path().string() + "' -o result " + options);
  INFO(outcome.errors);
  REQUIRE(outcome.status == 0);

  return {read_reconstruction(results / "result"),
          nlohmann::json::parse(contents(results / "result/summary.json")).at("counters"), outcome.errors};
}

/// And give no warning.
inline CommandResult run_command_on(const LabelledSample& sample, const std::string& options = "") {
  CommandResult result = run_command(sample, options);
  INFO(result.errors);
  CHECK(result.errors.empty());
  return result;
}

inline Score reconstruct(const LabelledSample& sample, const ScoreRange& range = {}, const std::string& options = "") {
  return score(sample, run_command_on(sample, options).found, range);
}

}  // namespace trellis::test

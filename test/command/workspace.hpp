#pragma once

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <support/command.hpp>

namespace trellis::test {

/// A folder with a small simulated sample, named "sample".
struct Workspace : Scratch {
  Workspace() { simulate("sample"); }

  void simulate(const std::string& name, const std::string& options = "--detector its2") const {
    succeed("simulate --events 6 --dn-deta 20 --format csv -o " + name + " " + options);
  }
  Outcome succeed(const std::string& arguments) const {
    Outcome outcome = run_trellis(*this, arguments);
    CAPTURE(arguments, outcome.errors);
    REQUIRE(outcome.status == 0);
    return outcome;
  }
  /// The tables of a result.
  std::string tables(const std::string& result) const {
    return contents(path() / result / "tracks.csv") + contents(path() / result / "vertices.csv") +
           contents(path() / result / "seed_vertices.csv");
  }
  nlohmann::json summary(const std::string& result = "result") const {
    return nlohmann::json::parse(contents(path() / result / "summary.json"));
  }
  int count(const std::string& counter, const std::string& result = "result") const {
    return summary(result).at("counters").at(counter);
  }
};

}  // namespace trellis::test

#pragma once

#include <sys/wait.h>

#include <support/files.hpp>

namespace trellis::test {

struct Outcome {
  int status = 0;
  std::string output, errors;
};

/// Runs the command in a folder. `prelude` is shell code that runs first.
inline Outcome run_trellis(const Scratch& folder, const std::string& arguments, const std::string& prelude = "") {
  const Scratch logs;
  const std::string line = "cd '" + folder.path().string() + "' && " + prelude + " '" TRELLIS_COMMAND "' >'" +
                           (logs / "output").string() + "' 2>'" + (logs / "errors").string() + "' " + arguments;
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents(logs / "output"), contents(logs / "errors")};
}

}  // namespace trellis::test

#pragma once

#include <cstdint>
#include <io/summary.hpp>
#include <string>

/// What `trellis reco` shows a person.
namespace trellis::reco {

/// A bar on standard error, drawn only if that is a terminal.
class ProgressBar {
 public:
  ProgressBar(std::int64_t steps, bool wanted);

  void show(std::int64_t done, const std::string& label) const;
  /// Makes room for other output.
  void erase() const;

 private:
  std::int64_t steps_;
  bool visible_;
};

std::string format_stages(const Counters& counters);
std::string format_outcome(const io::RunReport& report, const Result& result);

/// Names on standard error whatever the tracker had to leave out.
void warn_of_losses(const std::string& sample, const Result& result);

}  // namespace trellis::reco

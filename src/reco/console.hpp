#pragma once

#include <cstddef>
#include <io/summary.hpp>
#include <string>

/// What `trellis reco` shows a person.
namespace trellis::reco {

/// A bar on standard error, drawn only if that is a terminal.
class ProgressBar {
 public:
  ProgressBar(std::size_t samples, bool wanted);

  /// So many samples are done, and a share of the next.
  void show(std::size_t done, double share, const std::string& label) const;
  /// Makes room for other output.
  void erase() const;

 private:
  std::size_t samples_;
  bool visible_;
};

std::string format_stages(const Counters& counters);
std::string format_outcome(const io::RunReport& report);

}  // namespace trellis::reco

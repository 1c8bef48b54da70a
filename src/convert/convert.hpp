#pragma once

#include <filesystem>
#include <io/sample_truth.hpp>
#include <string>

/// Reads other projects' files of the TrackML detector. `path` is an event's hits file, or a folder with one event.
/// The event becomes frame 0 of the built-in Trackml detector, and layers without a hit are marked dead.
namespace trellis {

struct Conversion {
  LabelledSample sample{};
  bool has_truth = false;
  std::vector<std::string> notes{};  ///< what the files lacked, and what was done about it
};

Conversion convert_trackml(const std::filesystem::path& path);
Conversion convert_acts(const std::filesystem::path& path);

}  // namespace trellis

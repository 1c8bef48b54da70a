#pragma once

#include <convert/acts_ids.hpp>
#include <filesystem>
#include <io/sample_truth.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// Other projects' files, as docs/convert.md describes them. A `path` is a folder of events, or one event's table.
namespace trellis {

struct Conversion {
  LabelledSample sample{};
  bool has_truth = false;
  std::vector<std::string> notes{};                   ///< what the files lacked, and what was done about it
  std::vector<std::uint64_t> events{};                ///< ACTS's number of the event in each frame
  std::map<std::uint64_t, acts::Barcode> barcodes{};  ///< ACTS's id of each particle, by the sample's
};

/// One event of the challenge becomes frame 0 of the built-in Trackml detector. `bz` makes its field uniform.
Conversion convert_trackml(const std::filesystem::path& path, std::optional<float> bz = {});

struct ActsOptions {
  std::optional<float> bz{};         ///< T; measured from the truth without it
  std::optional<float> x_over_x0{};  ///< of every layer, in the place of the files'
  float resolution = 0.02F;          ///< mm, of hits whose errors the files do not tell; that of a common pixel
  std::vector<std::filesystem::path> geometry{};  ///< tables and maps of surfaces, beyond those beside the events
  std::vector<int> volumes{};                     ///< to keep; empty for all
  std::uint64_t skip = 0;                         ///< events
  std::optional<std::uint64_t> events{};          ///< the most to take
  bool cells = false;                             ///< whether cells become digits

  friend bool operator==(const ActsOptions&, const ActsOptions&) = default;
};

/// Each event becomes a frame. Throws std::invalid_argument for an option out of range.
Conversion convert_acts(const std::filesystem::path& path, const ActsOptions& options = {});

/// Writes the sample, and ACTS's ids beside it, into a folder that exists.
void write_conversion(const std::filesystem::path& folder, const Conversion& conversion);

struct Export {
  std::size_t events = 0, tracks = 0;
  std::vector<std::string> notes{};
};

/// Writes a result's tracks as ACTS's tables, into a folder that exists. The sample is what convert_acts made.
Export export_acts(const std::filesystem::path& sample_folder, const std::filesystem::path& result,
                   const std::filesystem::path& folder);

}  // namespace trellis

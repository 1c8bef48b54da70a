#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/sample.hpp>
#include <io/sample_formats.hpp>
#include <io/table_reader.hpp>

namespace trellis::io {
namespace {

constexpr const char* binary_name = "hits.bin";

}  // namespace

std::filesystem::path find_hits(const std::filesystem::path& folder) {
  if (!is_directory(folder)) {
    throw InputError{folder, exists(folder) ? "is a file, but a sample is a folder with detector.json and hits.csv"
                                            : "there is no such folder"};
  }
  if (!exists(folder / binary_name)) return find_table(folder, "hits");
  if (const auto table = find_optional_table(folder, "hits")) {
    throw InputError{folder, "has both hits.bin and " + table->filename().string() + "; remove one"};
  }
  return folder / binary_name;
}

Sample read_sample(const std::filesystem::path& folder) {
  const std::filesystem::path hits = find_hits(folder);
  Sample sample{read_detector(folder / "detector.json"), {}};
  const auto read_hits = hits.filename() == binary_name ? read_binary_hits : read_csv_hits;
  sample.hits = read_hits(hits, sample.geometry);
  return sample;
}

void write_sample(const std::filesystem::path& folder, const Geometry& geometry, std::span<const Hit> hits,
                  HitsFormat format) {
  write_detector(folder / "detector.json", geometry);
  if (format == HitsFormat::binary) {
    write_binary_hits(folder / binary_name, geometry, hits);
  } else {
    write_csv_hits(folder / (format == HitsFormat::csv ? "hits.csv" : "hits.csv.gz"), hits);
  }
}

}  // namespace trellis::io

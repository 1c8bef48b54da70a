#include <fmt/core.h>

#include <algorithm>
#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/limits.hpp>
#include <io/sample.hpp>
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

std::uintmax_t estimate_hits(const std::filesystem::path& file) {
  constexpr std::uintmax_t gzipped_hit_bytes = 16, hit_bytes = 48;  // as in the bundled samples
  return file_size(file) / (file.extension() == ".gz" ? gzipped_hit_bytes : hit_bytes);
}

SampleReader::SampleReader(const std::filesystem::path& folder)
    : path_{find_hits(folder)}, geometry_{read_detector(folder / "detector.json")} {
  if (!is_regular_file(path_)) throw InputError{path_, "must be an ordinary file, as it may be read more than once"};
  if (path_.filename() != binary_name) warn_of_unused_columns(path_);
  file_ = open();
}

std::unique_ptr<HitFile> SampleReader::open() const {
  return path_.filename() == binary_name ? open_binary_hits(path_, geometry_) : open_csv_hits(path_, geometry_);
}

std::vector<Hit> SampleReader::read(std::size_t count) {
  // Rather too many than too few: pages that are never touched cost nothing, while growing copies every hit.
  constexpr std::uintmax_t most_reserved = 1 << 26;  // 3 GB of addresses
  std::vector<Hit> hits;
  hits.reserve(std::min<std::uintmax_t>({count, 2 * estimate_hits(path_), most_reserved}));
  for (Hit hit; hits.size() < count && file_->next(hit);) {
    remember(hit.id);
    hits.push_back(hit);
  }
  if (hits.size() < count) check_ids();
  return hits;
}

std::vector<Hit> SampleReader::read_all() {
  file_ = open();
  hits_read_ = 0;
  ids_.reset();
  std::vector<Hit> hits = read(limits::hits + 1);
  if (hits.size() > limits::hits) {
    file_->fail(fmt::format("more than the limit of {} hits for a sample that is loaded whole", limits::hits));
  }
  return hits;
}

/// Most files number their hits in order. Only in others are the ids kept, for which the start is read again.
void SampleReader::remember(std::uint64_t id) {
  if (!ids_ && hits_read_ > 0 && id <= last_id_) {
    ids_.emplace();
    const std::unique_ptr<HitFile> again = open();
    Hit earlier;
    for (std::uint64_t row = 0; row < hits_read_ && again->next(earlier); ++row) ids_->add(earlier.id);
  }
  if (ids_) ids_->add(id);
  last_id_ = id;
  ++hits_read_;
}

/// Lines are not kept for the sake of one message, so the file is read again.
void SampleReader::check_ids() {
  const std::optional<std::uint64_t> repeated = ids_ ? ids_->find_repeat() : std::nullopt;
  if (!repeated) return;
  const std::unique_ptr<HitFile> again = open();
  std::string first_place;
  for (Hit hit; again->next(hit);) {
    if (hit.id != *repeated) continue;
    if (!first_place.empty()) again->fail(fmt::format("hit_id {} is repeated; it is also {}", hit.id, first_place));
    first_place = again->place();
  }
  throw InputError{path_, "changed while it was read"};
}

Sample read_sample(const std::filesystem::path& folder) {
  SampleReader reader{folder};
  return {reader.geometry(), reader.read_all()};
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

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <io/calibration_files.hpp>
#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/limits.hpp>
#include <io/parallel.hpp>
#include <io/sample.hpp>
#include <io/table_reader.hpp>

namespace trellis::io {
namespace {

constexpr const char* binary_name = "hits.bin";
constexpr std::size_t step_hits_per_thread = 1 << 15;  // read at a time: worth starting a thread for
constexpr std::size_t id_piece_hits = 1 << 15;         // whose ids one thread checks; enough to span shuffled frames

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

bool has_hits(const std::filesystem::path& folder) {
  return exists(folder / binary_name) || find_optional_table(folder, "hits");
}

std::uintmax_t estimate_hits(const std::filesystem::path& file) {
  constexpr std::uintmax_t gzipped_hit_bytes = 16, hit_bytes = 48;  // as in the bundled samples
  return file_size(file) / (file.extension() == ".gz" ? gzipped_hit_bytes : hit_bytes);
}

SampleReader::SampleReader(const std::filesystem::path& folder, int threads, const StoredCalibration* calibration)
    : path_{find_hits(folder)}, geometry_{read_detector_of(folder, calibration)}, threads_{threads} {
  if (!is_regular_file(path_)) throw InputError{path_, "must be an ordinary file, as it may be read more than once"};
  if (path_.filename() != binary_name) warn_of_unused_columns(path_, geometry_);
  file_ = open();
}

std::unique_ptr<HitFile> SampleReader::open() const {
  return path_.filename() == binary_name ? open_binary_hits(path_, geometry_) : open_csv_hits(path_, geometry_);
}

std::size_t SampleReader::read(std::span<Hit> hits) {
  const std::span<const Hit> got = hits.first(file_->read(hits, threads_));
  // Most files number their hits in order. Only in others are the ids kept, for which the start is read again.
  if (!ids_ && !ids_rise(got)) {
    ids_.emplace();
    read_again([&](std::span<const Hit> earlier) { keep_ids(earlier); });
  }
  if (ids_) keep_ids(got);
  if (!got.empty()) last_id_ = got.back().id;
  hits_read_ += got.size();
  if (got.size() < hits.size()) check_ids();
  return got.size();
}

std::vector<Hit> SampleReader::read_all() {
  file_ = open();
  hits_read_ = 0;
  ids_.reset();
  // Rather too many than too few: pages that are never touched cost nothing, while growing copies every hit.
  constexpr std::uintmax_t most_reserved = 1 << 26;  // 3 GB of addresses
  const std::uintmax_t expected = std::min(2 * estimate_hits(path_), most_reserved);
  const std::size_t step = std::clamp<std::size_t>(expected, step_hits_per_thread, step_hits_per_thread * threads_);
  std::vector<Hit> hits;
  hits.reserve(expected + step);
  while (hits_read_ == hits.size()) {
    if (hits.size() > limits::hits) {
      file_->fail(fmt::format("more than the limit of {} hits for a sample that is loaded whole", limits::hits));
    }
    hits.resize(std::min(hits.size() + step, limits::hits + 1));
    read(std::span{hits}.subspan(hits_read_));
  }
  hits.resize(hits_read_);
  return hits;
}

/// Hands over, in steps, the hits that have been read so far.
void SampleReader::read_again(const std::function<void(std::span<const Hit>)>& take) const {
  const std::unique_ptr<HitFile> again = open();
  std::vector<Hit> hits;
  for (std::uint64_t left = hits_read_; left > 0; left -= hits.size()) {
    hits.resize(std::min<std::uint64_t>(left, step_hits_per_thread * threads_));
    if (again->read(hits, threads_) < hits.size()) throw InputError{path_, "changed while it was read"};
    take(hits);
  }
}

bool SampleReader::ids_rise(std::span<const Hit> hits) const {
  if (hits.empty()) return true;
  std::atomic<bool> rise = hits_read_ == 0 || hits.front().id > last_id_;
  parallel_for(threads_, count_pieces(hits.size(), id_piece_hits), [&](std::size_t index) {
    const std::span<const Hit> piece = piece_of(hits.subspan(index * id_piece_hits), 0, id_piece_hits + 1);
    if (std::ranges::adjacent_find(piece, std::greater_equal{}, &Hit::id) != piece.end()) rise = false;
  });
  return rise;
}

/// The threads sort pieces into runs, which leaves little to join unless the ids are scattered.
void SampleReader::keep_ids(std::span<const Hit> hits) {
  std::vector<IdSet> sets(count_pieces(hits.size(), id_piece_hits));
  parallel_for(threads_, sets.size(), [&](std::size_t piece) {
    IdSet set;
    for (const Hit& hit : piece_of(hits, piece, id_piece_hits)) set.add(hit.id);
    set.find_repeat();
    sets[piece] = std::move(set);
  });
  for (const IdSet& set : sets) ids_->add(set);
}

/// Lines are not kept for the sake of one message, so the file is read again.
void SampleReader::check_ids() {
  const std::optional<std::uint64_t> repeated = ids_ ? ids_->find_repeat() : std::nullopt;
  if (!repeated) return;
  std::vector<std::uint64_t> places;  // of its first two hits, counted from 1
  std::uint64_t place = 0;
  read_again([&](std::span<const Hit> hits) {
    for (const Hit& hit : hits) {
      if (++place; hit.id == *repeated && places.size() < 2) places.push_back(place);
    }
  });
  if (places.size() < 2) throw InputError{path_, "changed while it was read"};
  const std::unique_ptr<HitFile> again = open();
  again->skip(places[0]);
  const std::string first_place = again->place();
  again->skip(places[1] - places[0]);
  again->fail(fmt::format("hit_id {} is repeated; it is also {}", *repeated, first_place));
}

Sample read_sample(const std::filesystem::path& folder) {
  SampleReader reader{folder};
  return {reader.geometry(), reader.read_all()};
}

void write_sample_files(const std::filesystem::path& folder, const Geometry& geometry, std::span<const Hit> hits,
                        HitsFormat format) {
  write_detector(folder / "detector.json", geometry);
  if (format == HitsFormat::binary) {
    write_binary_hits(folder / binary_name, geometry, hits);
  } else {
    write_csv_hits(folder / (format == HitsFormat::csv ? "hits.csv" : "hits.csv.gz"), geometry, hits);
  }
}

}  // namespace trellis::io

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <io/errors.hpp>
#include <io/input_file.hpp>
#include <io/output_file.hpp>
#include <io/parallel.hpp>
#include <io/sample_formats.hpp>
#include <tracking/result.hpp>

namespace trellis::io {
namespace {

static_assert(std::endian::native == std::endian::little, "hits.bin is little-endian");

struct Header {
  std::array<char, 8> magic{'T', 'R', 'L', 'S', 'H', 'I', 'T', 'S'};
  std::uint32_t version = 1;
  std::uint32_t record_bytes = sizeof(Hit);
  std::uint64_t hits = 0;
};

// A record is a Hit as it lies in memory, so that it is read in place. A test reads a stored file field by field.
static_assert(sizeof(Header) == 24 && sizeof(Hit) == 48, "as docs/formats.md has them, without padding");

constexpr std::size_t chunk_records = 4096;  // stay in cache

template <class Item>
void write_item(OutputFile& file, const Item& item) {
  file.write({reinterpret_cast<const char*>(&item), sizeof item});
}

std::size_t read_hit_count(InputFile& file) {
  constexpr Header expected;
  Header header;
  if (file.read({reinterpret_cast<char*>(&header), sizeof header}) != sizeof header)
    throw InputError{file.path(), "the file is truncated"};
  if (header.magic != expected.magic) throw InputError{file.path(), "is not a binary file of Trellis hits"};
  if (header.version != expected.version || header.record_bytes != expected.record_bytes) {
    throw InputError{file.path(),
                     fmt::format("has version {} with {} bytes a hit; this Trellis reads version {} with {}",
                                 header.version, header.record_bytes, expected.version, sizeof(Hit))};
  }
  const std::uintmax_t bytes = file_size(file.path());
  if (header.hits > bytes / sizeof(Hit) || bytes != sizeof(Header) + header.hits * sizeof(Hit)) {
    throw InputError{file.path(),
                     fmt::format("is truncated or damaged: {} bytes cannot be {} hits", bytes, header.hits)};
  }
  return header.hits;
}

class BinaryHits final : public HitFile {
 public:
  BinaryHits(const std::filesystem::path& file, const Geometry& geometry)
      : file_{file}, check_{geometry}, count_{read_hit_count(file_)} {}

  std::size_t read(std::span<Hit> hits, int threads) override {
    hits = hits.first(std::min(hits.size(), count_ - read_));
    parallel_for(threads, count_pieces(hits.size(), chunk_records), [&](std::size_t chunk) {
      read_chunk(read_ + chunk * chunk_records, piece_of(hits, chunk, chunk_records));
    });
    read_ += hits.size();
    return hits.size();
  }
  void skip(std::uint64_t hits) override { read_ += hits; }

  [[nodiscard]] double progress() const override { return static_cast<double>(read_) / std::max<double>(count_, 1); }
  [[nodiscard]] std::string place() const override { return fmt::format("in record {}", read_ - 1); }
  [[noreturn]] void fail(const std::string& cause) const override { fail_at(read_ - 1, cause); }

 private:
  void read_chunk(std::size_t first, std::span<Hit> hits) const {
    const std::span bytes{reinterpret_cast<char*>(hits.data()), hits.size_bytes()};
    if (file_.read_at(sizeof(Header) + first * sizeof(Hit), bytes) != bytes.size())
      throw InputError{file_.path(), "the file is truncated"};
    for (const Hit& hit : hits) {
      if (!check_.accepts(hit)) fail_at(first + (&hit - hits.data()), check_.cause(hit));
    }
  }

  [[noreturn]] void fail_at(std::size_t record, const std::string& cause) const {
    throw InputError{file_.path(), fmt::format("record {}: {}", record, cause)};
  }

  InputFile file_;
  HitCheck check_;
  std::size_t count_, read_ = 0;
};

}  // namespace

std::unique_ptr<HitFile> open_binary_hits(const std::filesystem::path& file, const Geometry& geometry) {
  return std::make_unique<BinaryHits>(file, geometry);
}

std::vector<TimedHit> order_by_time(const Geometry& geometry, std::span<const Hit> hits) {
  std::vector<TimedHit> order;
  order.reserve(hits.size());
  for (const Hit& hit : hits)
    order.emplace_back(frame_time(geometry.layers.at(hit.layer), hit.frame).begin, order.size());
  std::ranges::sort(order);
  return order;
}

void write_binary_hits(const std::filesystem::path& file, const Geometry& geometry, std::span<const Hit> hits) {
  OutputFile output{file};
  write_item(output, Header{.hits = hits.size()});
  for (const auto& [start, index] : order_by_time(geometry, hits)) write_item(output, hits[index]);
  output.close();
}

}  // namespace trellis::io

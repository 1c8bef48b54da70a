#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <io/errors.hpp>
#include <io/input_file.hpp>
#include <io/output_file.hpp>
#include <io/sample_formats.hpp>
#include <tracking/result.hpp>

namespace trellis::io {
namespace {

static_assert(std::endian::native == std::endian::little, "hits.bin is little-endian");

/// The file's own layout, so that Hit is free to change.
struct Record {
  std::uint64_t id;
  std::int64_t frame;
  std::int32_t layer;
  float x, y, z, alpha, stereo, sigma_u, sigma_v;
};

struct Header {
  std::array<char, 8> magic{'T', 'R', 'L', 'S', 'H', 'I', 'T', 'S'};
  std::uint32_t version = 1;
  std::uint32_t record_bytes = sizeof(Record);
  std::uint64_t hits = 0;
};

static_assert(sizeof(Header) == 24 && sizeof(Record) == 48, "as docs/formats.md has them, without padding");

constexpr std::size_t chunk_records = 4096;  // stay in cache

template <class To, class From>
To convert(const From& from) {
  return {.id = from.id,
          .frame = from.frame,
          .layer = from.layer,
          .x = from.x,
          .y = from.y,
          .z = from.z,
          .alpha = from.alpha,
          .stereo = from.stereo,
          .sigma_u = from.sigma_u,
          .sigma_v = from.sigma_v};
}

template <class Item>
void read_items(InputFile& file, std::span<Item> items) {
  if (file.read({reinterpret_cast<char*>(items.data()), items.size_bytes()}) != items.size_bytes()) {
    throw InputError{file.path(), "the file is truncated"};
  }
}

template <class Item>
void write_item(OutputFile& file, const Item& item) {
  file.write({reinterpret_cast<const char*>(&item), sizeof item});
}

std::size_t read_hit_count(InputFile& file) {
  constexpr Header expected;
  Header header;
  read_items(file, std::span{&header, 1});
  if (header.magic != expected.magic) throw InputError{file.path(), "is not a binary file of Trellis hits"};
  if (header.version != expected.version || header.record_bytes != expected.record_bytes) {
    throw InputError{file.path(),
                     fmt::format("has version {} with {} bytes a hit; this Trellis reads version {} with {}",
                                 header.version, header.record_bytes, expected.version, sizeof(Record))};
  }
  const std::uintmax_t bytes = file_size(file.path());
  if (header.hits > bytes / sizeof(Record) || bytes != sizeof(Header) + header.hits * sizeof(Record)) {
    throw InputError{file.path(),
                     fmt::format("is truncated or damaged: {} bytes cannot be {} hits", bytes, header.hits)};
  }
  return header.hits;
}

class BinaryHits final : public HitFile {
 public:
  BinaryHits(const std::filesystem::path& file, const Geometry& geometry)
      : file_{file}, check_{geometry}, count_{read_hit_count(file_)} {}

  bool next(Hit& hit) override {
    if (read_ == count_) return false;
    if (read_ % chunk_records == 0) {
      chunk_.resize(std::min(chunk_records, count_ - read_));
      read_items(file_, std::span{chunk_});
    }
    hit = convert<Hit>(chunk_[read_++ % chunk_records]);
    if (!check_.accepts(hit)) fail(check_.cause(hit));
    return true;
  }

  [[nodiscard]] double progress() const override { return file_.progress(); }
  [[nodiscard]] std::string place() const override { return fmt::format("in record {}", read_ - 1); }
  [[noreturn]] void fail(const std::string& cause) const override {
    throw InputError{file_.path(), fmt::format("record {}: {}", read_ - 1, cause)};
  }

 private:
  InputFile file_;
  HitCheck check_;
  std::size_t count_, read_ = 0;
  std::vector<Record> chunk_;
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
  for (const auto& [start, index] : order_by_time(geometry, hits)) write_item(output, convert<Record>(hits[index]));
  output.close();
}

}  // namespace trellis::io

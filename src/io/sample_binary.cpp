#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <io/errors.hpp>
#include <io/input_file.hpp>
#include <io/limits.hpp>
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

constexpr std::size_t chunk_records = 4096;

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
  if (header.hits > limits::hits || bytes != sizeof(Header) + header.hits * sizeof(Record)) {
    throw InputError{file.path(),
                     fmt::format("is truncated or damaged: {} bytes cannot be {} hits", bytes, header.hits)};
  }
  return header.hits;
}

}  // namespace

std::vector<Hit> read_binary_hits(const std::filesystem::path& file, const Geometry& geometry) {
  InputFile input{file};
  const std::size_t count = read_hit_count(input);
  const HitCheck check{geometry};
  std::vector<Hit> hits;
  hits.reserve(count);
  std::vector<Record> chunk;
  while (hits.size() < count) {
    chunk.resize(std::min(chunk_records, count - hits.size()));
    read_items(input, std::span{chunk});
    for (const Record& record : chunk) {
      const Hit& hit = hits.emplace_back(convert<Hit>(record));
      if (!check.accepts(hit)) throw InputError{file, fmt::format("record {}: {}", hits.size() - 1, check.cause(hit))};
    }
  }
  if (const auto records = find_repeated_id(hits)) {
    throw InputError{file, fmt::format("record {}: hit_id {} is repeated; it is also in record {}", records->second,
                                       hits[records->first].id, records->first)};
  }
  return hits;
}

void write_binary_hits(const std::filesystem::path& file, const Geometry& geometry, std::span<const Hit> hits) {
  std::vector<std::pair<std::int64_t, std::size_t>> by_time;
  by_time.reserve(hits.size());
  for (const Hit& hit : hits) {
    by_time.emplace_back(frame_time(geometry.layers.at(hit.layer), hit.frame).begin, by_time.size());
  }
  std::ranges::sort(by_time);

  OutputFile output{file};
  write_item(output, Header{.hits = hits.size()});
  for (const auto& [time, index] : by_time) write_item(output, convert<Record>(hits[index]));
  output.close();
}

}  // namespace trellis::io

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <io/binary_table.hpp>
#include <io/parallel.hpp>
#include <io/sample_formats.hpp>
#include <tracking/result.hpp>

namespace trellis::io {
namespace {

/// Of version 1.
struct HitRecord {
  std::uint64_t id;
  std::int64_t frame;
  std::int32_t layer;
  float x, y, z, alpha, stereo, sigma_u, sigma_v;
};

/// Of version 2, which only hits that name modules need.
struct ModuleHitRecord : HitRecord {
  std::uint64_t module_id;
  std::uint32_t has_module;
  std::uint16_t size_u, size_v;
};

static_assert(sizeof(HitRecord) == 48 && sizeof(ModuleHitRecord) == 64, "as docs/formats.md has them, without padding");

constexpr std::array<std::uint32_t, 2> hit_record_bytes{sizeof(HitRecord), sizeof(ModuleHitRecord)};
constexpr BinaryFormat hit_format{{'T', 'R', 'L', 'S', 'H', 'I', 'T', 'S'}, "hit", hit_record_bytes};

/// From a Hit to a HitRecord, or back.
template <class To>
To with_numbers_of(const auto& from) {
  return {from.id, from.frame, from.layer, from.x, from.y, from.z, from.alpha, from.stereo, from.sigma_u, from.sigma_v};
}

class BinaryHits final : public HitFile {
 public:
  BinaryHits(const std::filesystem::path& file, const Geometry& geometry)
      : file_{file, hit_format}, check_{geometry}, index_{geometry.modules} {}

  std::size_t read(std::span<Hit> hits, int threads) override {
    hits = hits.first(std::min(hits.size(), file_.size() - read_));
    parallel_for(threads, count_pieces(hits.size(), chunk_records), [&](std::size_t chunk) {
      const std::size_t first = read_ + chunk * chunk_records;
      const std::span<Hit> own = piece_of(hits, chunk, chunk_records);
      file_.version() == 1 ? read_chunk<HitRecord>(first, own) : read_chunk<ModuleHitRecord>(first, own);
    });
    read_ += hits.size();
    return hits.size();
  }
  void skip(std::uint64_t hits) override { read_ += hits; }

  [[nodiscard]] double progress() const override {
    return static_cast<double>(read_) / std::max<double>(file_.size(), 1);
  }
  [[nodiscard]] std::string place() const override { return fmt::format("in record {}", read_ - 1); }
  [[noreturn]] void fail(const std::string& cause) const override { file_.fail_at(read_ - 1, cause); }

 private:
  static constexpr std::size_t chunk_records = 2048;  // stay in cache

  template <class Record>
  void read_chunk(std::size_t first, std::span<Hit> hits) const {
    std::array<Record, chunk_records> records;
    file_.read(first, std::span{records}.first(hits.size()));
    for (std::size_t i = 0; i < hits.size(); ++i) {
      hits[i] = with_numbers_of<Hit>(records[i]);
      if constexpr (std::is_same_v<Record, ModuleHitRecord>) read_module(first + i, records[i], hits[i]);
      if (!check_.accepts(hits[i])) file_.fail_at(first + i, check_.cause(hits[i]));
    }
  }

  void read_module(std::size_t place, const ModuleHitRecord& record, Hit& hit) const {
    if (record.has_module == 0) return;
    const std::optional<int> module = index_.find(record.module_id);
    if (!module) file_.fail_at(place, ModuleIndex::unknown(record.module_id));
    hit.module = *module;
    hit.size_u = record.size_u;
    hit.size_v = record.size_v;
  }

  BinaryReader file_;
  HitCheck check_;
  ModuleIndex index_;
  std::size_t read_ = 0;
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
  const bool has_modules = std::ranges::any_of(hits, [](const Hit& hit) { return hit.module >= 0; });
  BinaryWriter output{file, hit_format, has_modules ? 2U : 1U, hits.size()};
  for (const auto& [start, index] : order_by_time(geometry, hits)) {
    const Hit& hit = hits[index];
    const bool has_module = hit.module >= 0;
    const ModuleHitRecord record{with_numbers_of<HitRecord>(hit), has_module ? geometry.modules.at(hit.module).id : 0,
                                 has_module, hit.size_u, hit.size_v};
    has_modules ? output.write(record) : output.write<HitRecord>(record);
  }
  output.close();
}

}  // namespace trellis::io

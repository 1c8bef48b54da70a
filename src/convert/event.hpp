#pragma once

#include <convert/convert.hpp>
#include <io/table_reader.hpp>
#include <span>

/// What the TrackML and ACTS formats share.
namespace trellis::convert {

inline constexpr double frame_length = 25;  // ns, for each event; a bunch crossing of the LHC

/// The tables of one event, named like event000000001-hits.csv.gz.
struct EventFiles {
  std::uint64_t number = 0;
  std::string prefix{};
  std::filesystem::path folder{};

  [[nodiscard]] std::filesystem::path table(const std::string& name) const {
    return io::find_table(folder, prefix + name);
  }
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& name) const {
    return io::find_optional_table(folder, prefix + name);
  }
};

/// The files of a folder by name, without hidden ones.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

/// The events of a folder that have one of these tables, by number; or the event of one such table. There is at least
/// one. A table's name must come before any that is an ending of it.
std::vector<EventFiles> find_events(const std::filesystem::path& path, const std::vector<std::string>& tables);

/// The current row, without its ids.
TrueParticle read_particle(const io::TableReader& table);

/// Neither format has collisions. Each lies where the first of its particles that comes marked as a primary starts.
/// The marks are then set by the distance from there.
void add_collisions(std::span<TrueParticle> particles, std::int64_t frame, std::vector<TrueVertex>& vertices);

/// Turns a hit's sensor as if u ran around the axis.
void face_axis(Hit& hit, LayerKind kind);

/// The error across a disk's strip that is only taken to point at the axis.
float blurred_on_disk(float sigma_u, float sigma_v);

/// A layer's resolution sizes the search windows, so it takes the worst of its hits'. Only better hits keep their own.
void share_resolutions(LabelledSample& sample);

void mark_absent_layers(Conversion& conversion);

}  // namespace trellis::convert

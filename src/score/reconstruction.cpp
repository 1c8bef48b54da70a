#include <io/npy_reader.hpp>
#include <io/table_format.hpp>
#include <io/table_reader.hpp>
#include <score/reconstruction.hpp>

namespace trellis {
namespace {

/// The current row, without its hits.
FoundTrack read_found_track(const auto& table) {
  const auto given = [&](const char* name) { return table.get(table.find_column(name), 0.0); };
  return {table.template get<std::uint64_t>(table.column("track_id")),
          given("q"),
          given("pt"),
          given("eta"),
          given("phi"),
          given("d0"),
          given("z0"),
          given("sigma_d0"),
          given("sigma_z0"),
          given("sigma_qopt"),
          given("chi2"),
          given("ndf")};
}

std::vector<FoundTrack> read_csv_tracks(const std::filesystem::path& file) {
  io::TableReader table{file, {"track_id", "q", "pt", "eta", "phi", "d0", "z0", "hit_ids"}};
  std::vector<FoundTrack> tracks;
  while (table.next()) {
    tracks.push_back(read_found_track(table));
    tracks.back().hit_ids = table.ids(table.column("hit_ids"));
  }
  return tracks;
}

std::vector<FoundTrack> read_npy_tracks(const std::filesystem::path& file) {
  io::NpyReader table{file, {"track_id", "q", "pt", "eta", "phi", "d0", "z0", "first_hit", "n_hits"}};
  const std::vector<std::uint64_t> ids = io::read_npy_ids(file.parent_path() / "hit_ids.npy");
  std::vector<FoundTrack> tracks;
  while (table.next()) {
    const auto first = table.get<std::uint64_t>(table.column("first_hit"));
    const auto count = table.get<std::uint64_t>(table.column("n_hits"));
    if (first > ids.size() || count > ids.size() - first) table.fail("its hits lie beyond the end of hit_ids.npy");
    tracks.push_back(read_found_track(table));
    tracks.back().hit_ids.assign(ids.data() + first, ids.data() + first + count);
  }
  return tracks;
}

template <class Reader>
std::vector<FoundVertex> read_found_vertices(const std::filesystem::path& file) {
  Reader table{file, {"x", "y", "z", "t_min", "t_max"}};
  const auto number = [&](const char* name) { return table.template get<double>(table.column(name)); };
  std::vector<FoundVertex> vertices;
  while (table.next()) vertices.push_back({number("x"), number("y"), number("z"), number("t_min"), number("t_max")});
  return vertices;
}

}  // namespace

Reconstruction to_reconstruction(const Result& result) {
  Reconstruction found{.vertices = std::vector<FoundVertex>{}};
  for (const Track& track : result.tracks) {
    const TrackState& state = track.at_beam;
    const auto hits = result.hits_of(track);
    found.tracks.push_back({.id = found.tracks.size(),
                            .q = static_cast<double>(state.charge()),
                            .pt = state.pt(),
                            .eta = state.eta(),
                            .phi = state.phi,
                            .d0 = track.d0,
                            .z0 = state.z,
                            .sigma_d0 = state.sigma(across),
                            .sigma_z0 = state.sigma(height),
                            .sigma_qopt = state.sigma(inverse_pt),
                            .chi2 = track.chi2,
                            .ndf = static_cast<double>(track.ndf),
                            .hit_ids = {hits.begin(), hits.end()}});
  }
  for (const Vertex& vertex : result.vertices) {
    found.vertices->push_back(
        {vertex.x, vertex.y, vertex.z, static_cast<double>(vertex.time.begin), static_cast<double>(vertex.time.end)});
  }
  return found;
}

Reconstruction read_reconstruction(const std::filesystem::path& folder) {
  const std::optional<std::filesystem::path> tracks = io::find_result_table(folder, "tracks");
  if (!tracks) throw io::InputError{folder / "tracks.csv", "there is no such file, plain or gzipped, nor a tracks.npy"};
  Reconstruction found{io::is_npy(*tracks) ? read_npy_tracks(*tracks) : read_csv_tracks(*tracks)};
  if (const auto path = io::find_result_table(folder, "vertices")) {
    found.vertices =
        io::is_npy(*path) ? read_found_vertices<io::NpyReader>(*path) : read_found_vertices<io::TableReader>(*path);
  }
  return found;
}

}  // namespace trellis

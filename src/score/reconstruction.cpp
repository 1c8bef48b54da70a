#include <io/result_rows.hpp>
#include <score/reconstruction.hpp>

namespace trellis {
namespace {

FoundTrack read_found_track(const auto& table, std::span<const std::uint64_t> hit_ids) {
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
          given("ndf"),
          {hit_ids.begin(), hit_ids.end()}};
}

std::vector<FoundVertex> read_found_vertices(const std::filesystem::path& file) {
  std::vector<FoundVertex> vertices;
  io::for_each_row(file, {"x", "y", "z", "t_min", "t_max"}, [&](const auto& table) {
    const auto number = [&](const char* name) { return table.template get<double>(table.column(name)); };
    vertices.push_back({number("x"), number("y"), number("z"), number("t_min"), number("t_max")});
  });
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
  Reconstruction found;
  io::for_each_track(folder, [&](const auto& table, std::span<const std::uint64_t> hit_ids) {
    found.tracks.push_back(read_found_track(table, hit_ids));
  });
  if (const auto file = io::find_result_table(folder, "vertices")) found.vertices = read_found_vertices(*file);
  return found;
}

}  // namespace trellis

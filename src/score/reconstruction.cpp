#include <io/table_reader.hpp>
#include <score/reconstruction.hpp>

namespace trellis {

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
  io::TableReader tracks{io::find_table(folder, "tracks"),
                         {"track_id", "q", "pt", "eta", "phi", "d0", "z0", "hit_ids"}};
  const auto given = [&](const char* name) { return tracks.get(tracks.find_column(name), 0.0); };
  while (tracks.next()) {
    found.tracks.push_back({tracks.get<std::uint64_t>(tracks.column("track_id")), given("q"), given("pt"), given("eta"),
                            given("phi"), given("d0"), given("z0"), given("sigma_d0"), given("sigma_z0"),
                            given("sigma_qopt"), given("chi2"), given("ndf"), tracks.ids(tracks.column("hit_ids"))});
  }
  if (const auto path = io::find_optional_table(folder, "vertices")) {
    io::TableReader vertices{*path, {"x", "y", "z", "t_min", "t_max"}};
    const auto number = [&](const char* name) { return vertices.get<double>(vertices.column(name)); };
    found.vertices.emplace();
    while (vertices.next()) {
      found.vertices->push_back({number("x"), number("y"), number("z"), number("t_min"), number("t_max")});
    }
  }
  return found;
}

}  // namespace trellis

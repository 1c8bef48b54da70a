#include <fmt/core.h>

#include <io/result_tables.hpp>

namespace trellis::io {
namespace {

constexpr int track_parameters = inverse_pt + 1;

std::string_view name_of(Quality quality) {
  constexpr std::array<std::string_view, 4> names{"duplicate", "loose", "tight", "high_purity"};
  return names.at(static_cast<std::size_t>(quality));
}

std::vector<std::string> track_columns(const OutputSettings& settings) {
  // A line here for each line of append_tracks.
  // clang-format off
  std::vector<std::string> columns{
      "track_id", "q", "pt", "eta", "phi", "d0", "z0",
      "sigma_d0", "sigma_z0", "sigma_qopt", "chi2", "ndf", "hit_ids",
      "x", "y", "t_min", "t_max", "vertex_id", "pass", "seed",
      "quality", "score", "mass", "layers", "added_layers",
      "shares_hits", "pt_measured",
      "outer_x", "outer_y", "outer_z", "outer_phi", "outer_tan_lambda", "outer_qopt"};
  // clang-format on
  if (!settings.covariances) return columns;
  for (const char* prefix : {"cov", "outer_cov"}) {
    for (int row = 0; row < track_parameters; ++row) {
      for (int column = 0; column <= row; ++column) columns.push_back(fmt::format("{}_{}{}", prefix, row, column));
    }
  }
  return columns;
}

std::vector<std::string> vertex_columns() {
  return {"vertex_id", "x",       "y",      "z",      "t_min",  "t_max", "n_tracks", "sigma_x",
          "sigma_y",   "sigma_z", "cov_xy", "cov_xz", "cov_yz", "chi2",  "sum_pt2",  "peripheral"};
}

void append_vertices(CsvWriter& table, const std::vector<Vertex>& vertices) {
  for (const Vertex& vertex : vertices) {
    const auto covariance = [&](int row, int column) { return vertex.covariance[triangle_index(row, column)]; };
    table.row(table.rows(), vertex.x, vertex.y, vertex.z, vertex.time.begin, vertex.time.end, vertex.contributors,
              std::sqrt(covariance(0, 0)), std::sqrt(covariance(1, 1)), std::sqrt(covariance(2, 2)), covariance(0, 1),
              covariance(0, 2), covariance(1, 2), vertex.chi2, vertex.sum_pt2, vertex.peripheral);
  }
}

}  // namespace

ResultTables::ResultTables(const std::filesystem::path& folder, const OutputSettings& settings)
    : settings_{settings},
      tracks_{folder / "tracks.csv", track_columns(settings)},
      vertices_{folder / "vertices.csv", vertex_columns()},
      seed_vertices_{folder / "seed_vertices.csv", vertex_columns()} {}

void ResultTables::append(const Result& part) {
  append_tracks(part);  // first: they count their vertices from the rows so far
  append_vertices(vertices_, part.vertices);
  append_vertices(seed_vertices_, part.seed_vertices);
}

void ResultTables::append_tracks(const Result& part) {
  CsvWriter& table = tracks_;
  for (const Track& track : part.tracks) {
    const TrackState& beam = track.at_beam;
    const TrackState& outer = track.outermost;
    const std::span<const std::uint64_t> hits = part.hits_of(track);
    const std::int64_t vertex = track.vertex < 0 ? -1 : vertices_.rows() + track.vertex;
    table.fields(table.rows(), beam.charge(), beam.pt(), beam.eta(), beam.phi, track.d0, beam.z);
    table.fields(beam.sigma(across), beam.sigma(height), beam.sigma(inverse_pt), track.chi2, track.ndf, hits);
    table.fields(beam.x, beam.y, track.time.begin, track.time.end, vertex, track.pass, track.seed);
    table.fields(name_of(track.quality), track.score, track.mass, track.layers, track.added_layers);
    table.fields(track.shares_hits, track.pt_measured);
    table.fields(outer.x, outer.y, outer.z, outer.phi, outer.tan_lambda, outer.q_over_pt);
    if (settings_.covariances) {
      for (const float element : beam.covariance) table.fields(element);
      for (const float element : outer.covariance) table.fields(element);
    }
    table.end_row();
  }
}

void ResultTables::close() {
  for (CsvWriter* table : {&tracks_, &vertices_, &seed_vertices_}) table->close();
}

}  // namespace trellis::io

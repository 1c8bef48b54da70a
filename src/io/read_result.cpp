#include <io/files.hpp>
#include <io/messages.hpp>
#include <io/output_folder.hpp>
#include <io/result_columns.hpp>
#include <io/result_rows.hpp>
#include <limits>

namespace trellis::io {
namespace {

/// The current row of a table, by the names of its columns.
template <class Reader>
struct NamedRow {
  const Reader& table;

  template <class Number>
  [[nodiscard]] Number get(const char* name) const {
    return table.template get<Number>(table.column(name));
  }
  [[nodiscard]] float real(const char* name) const { return get<float>(name); }
  [[nodiscard]] float squared(const char* name) const { return real(name) * real(name); }
  [[nodiscard]] int whole(const char* name) const { return get<int>(name); }
  [[nodiscard]] bool flag(const char* name) const { return whole(name) != 0; }
  [[nodiscard]] LayerMask mask(const char* name) const { return get<LayerMask>(name); }
  [[nodiscard]] TimeRange time() const { return {get<std::int64_t>("t_min"), get<std::int64_t>("t_max")}; }

  /// It is a word in a CSV table, and a number in a NumPy one.
  [[nodiscard]] Quality quality() const {
    const auto text = table.text(table.column("quality"));
    for (std::size_t i = 0; i < quality_names.size(); ++i) {
      if (text == quality_names[i] || text == std::to_string(i)) return static_cast<Quality>(i);
    }
    table.fail("quality " + excerpt(text) + " is not one of " + join(quality_names));
  }
};

/// Every result has three errors, and the covariances only on request.
template <class Reader>
void read_track_errors(const NamedRow<Reader>& row, Track& track) {
  for (TrackState* state : {&track.at_beam, &track.outermost})
    state->covariance.fill(std::numeric_limits<float>::quiet_NaN());
  track.at_beam.covariance[triangle_index(across, across)] = row.squared("sigma_d0");
  track.at_beam.covariance[triangle_index(height, height)] = row.squared("sigma_z0");
  track.at_beam.covariance[triangle_index(inverse_pt, inverse_pt)] = row.squared("sigma_qopt");
  if (row.table.find_column("cov_00"))
    describe_covariances(track, [&](const char* name, float& element) { element = row.real(name); });
}

/// But for its hits.
template <class Reader>
Track read_track_row(const Reader& table) {
  const NamedRow<Reader> row{table};
  if (std::abs(row.real("q")) != 1 || row.real("pt") <= 0) table.fail("q must be 1 or -1, and pt above 0");
  Track track{.at_beam = {row.real("x"), row.real("y"), row.real("z0"), row.real("phi"), std::sinh(row.real("eta")),
                          row.real("q") / row.real("pt")},
              .outermost = {row.real("outer_x"), row.real("outer_y"), row.real("outer_z"), row.real("outer_phi"),
                            row.real("outer_tan_lambda"), row.real("outer_qopt")},
              .d0 = row.real("d0"),
              .chi2 = row.real("chi2"),
              .ndf = row.whole("ndf"),
              .score = row.real("score"),
              .mass = row.real("mass"),
              .vertex = row.whole("vertex_id"),
              .pass = row.whole("pass"),
              .seed = row.whole("seed"),
              .layers = row.mask("layers"),
              .added_layers = row.mask("added_layers"),
              .time = row.time(),
              .quality = row.quality(),
              .shares_hits = row.flag("shares_hits"),
              .pt_measured = row.flag("pt_measured")};
  read_track_errors(row, track);
  return track;
}

template <class Reader>
Vertex read_vertex_row(const Reader& table, std::int64_t index) {
  const NamedRow<Reader> row{table};
  if (row.whole("vertex_id") != index) table.fail("vertex_id must count the rows from 0");
  return {.x = row.real("x"),
          .y = row.real("y"),
          .z = row.real("z"),
          .covariance = {row.squared("sigma_x"), row.real("cov_xy"), row.squared("sigma_y"), row.real("cov_xz"),
                         row.real("cov_yz"), row.squared("sigma_z")},
          .chi2 = row.real("chi2"),
          .sum_pt2 = row.real("sum_pt2"),
          .contributors = row.whole("n_tracks"),
          .peripheral = row.flag("peripheral"),
          .time = row.time()};
}

std::vector<Vertex> read_vertex_table(const std::filesystem::path& folder, const std::string& name) {
  std::vector<Vertex> vertices;
  if (const auto file = find_result_table(folder, name)) {
    for_each_row(*file, {"vertex_id", "x", "y", "z", "t_min", "t_max"},
                 [&](const auto& table) { vertices.push_back(read_vertex_row(table, std::ssize(vertices))); });
  }
  return vertices;
}

}  // namespace

Result read_result(const std::filesystem::path& folder) {
  if (is_sample(folder)) throw InputError{folder, "is a sample, and not a result"};
  Result result{.vertices = read_vertex_table(folder, "vertices"),
                .seed_vertices = read_vertex_table(folder, "seed_vertices")};
  for_each_track(folder, [&](const auto& table, std::span<const std::uint64_t> hit_ids) {
    Track& track = result.tracks.emplace_back(read_track_row(table));
    if (track.vertex < -1 || track.vertex >= std::ssize(result.vertices))
      table.fail("vertex_id " + std::to_string(track.vertex) + " is not among the vertices");
    track.first_hit = std::ssize(result.hit_ids);
    track.hit_count = static_cast<std::int32_t>(hit_ids.size());
    result.hit_ids.insert(result.hit_ids.end(), hit_ids.begin(), hit_ids.end());
  });
  return result;
}

}  // namespace trellis::io

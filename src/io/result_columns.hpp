#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <tracking/hit.hpp>
#include <tracking/result.hpp>
#include <tracking/v0.hpp>

/// The columns of a result's tables, for both formats. A row calls `visit(name, value)` for each, in their order.
namespace trellis::io {

inline constexpr std::array<std::string_view, 4> quality_names{"duplicate", "loose", "tight", "high_purity"};

struct HitList {
  std::span<const std::uint64_t> ids{};
  std::int64_t first = 0;  ///< its place among the hits of all tracks
};

/// Calls `visit(name, element)` for both covariances of a Track, which may be const.
void describe_covariances(auto& track, auto&& visit) {
  // The name ends in two digits, for the row and the column.
  const auto describe = [&](auto name, auto& covariance) {
    for (int row = 0; row <= inverse_pt; ++row) {
      for (int column = 0; column <= row; ++column) {
        name[name.size() - 3] = '0' + row;
        name[name.size() - 2] = '0' + column;
        visit(name.data(), covariance[triangle_index(row, column)]);
      }
    }
  };
  describe(std::to_array("cov_00"), track.at_beam.covariance);
  describe(std::to_array("outer_cov_00"), track.outermost.covariance);
}

struct TrackRow {
  const Track& track;
  std::int64_t id = 0, vertex_id = 0;
  HitList hits{};
  bool has_covariances = false;

  void describe(auto&& visit) const {
    const TrackState &beam = track.at_beam, &outer = track.outermost;
    visit("track_id", id), visit("q", std::int32_t{beam.charge()});
    visit("pt", beam.pt()), visit("eta", beam.eta()), visit("phi", beam.phi);
    visit("d0", track.d0), visit("z0", beam.z);
    visit("sigma_d0", beam.sigma(across)), visit("sigma_z0", beam.sigma(height));
    visit("sigma_qopt", beam.sigma(inverse_pt)), visit("chi2", track.chi2), visit("ndf", track.ndf);
    visit("hit_ids", hits), visit("x", beam.x), visit("y", beam.y);
    visit("t_min", track.time.begin), visit("t_max", track.time.end);
    visit("vertex_id", vertex_id), visit("pass", track.pass), visit("seed", track.seed);
    visit("quality", track.quality), visit("score", track.score), visit("mass", track.mass);
    visit("layers", track.layers), visit("added_layers", track.added_layers);
    visit("shares_hits", track.shares_hits), visit("pt_measured", track.pt_measured);
    visit("outer_x", outer.x), visit("outer_y", outer.y), visit("outer_z", outer.z), visit("outer_phi", outer.phi);
    visit("outer_tan_lambda", outer.tan_lambda), visit("outer_qopt", outer.q_over_pt);
    if (!has_covariances) return;
    describe_covariances(track, visit);
  }
};

struct VertexRow {
  const Vertex& vertex;
  std::int64_t id = 0;

  void describe(auto&& visit) const {
    const auto covariance = [&](int row, int column) { return vertex.covariance[triangle_index(row, column)]; };
    const auto sigma = [&](int axis) { return std::sqrt(covariance(axis, axis)); };
    visit("vertex_id", id), visit("x", vertex.x), visit("y", vertex.y), visit("z", vertex.z);
    visit("t_min", vertex.time.begin), visit("t_max", vertex.time.end), visit("n_tracks", vertex.contributors);
    visit("sigma_x", sigma(0)), visit("sigma_y", sigma(1)), visit("sigma_z", sigma(2));
    visit("cov_xy", covariance(0, 1)), visit("cov_xz", covariance(0, 2)), visit("cov_yz", covariance(1, 2));
    visit("chi2", vertex.chi2), visit("sum_pt2", vertex.sum_pt2), visit("peripheral", vertex.peripheral);
  }
};

struct V0Row {
  const V0& v0;
  std::int64_t id = 0;

  void describe(auto&& visit) const {
    const Vertex& at = v0.vertex;
    const TrackState &parent = v0.parent.state, &positive = v0.positive_state, &negative = v0.negative_state;
    const auto sigma = [&](int axis) { return std::sqrt(at.covariance[triangle_index(axis, axis)]); };
    visit("v0_id", id), visit("pdg", v0.pdg), visit("positive_id", v0.positive), visit("negative_id", v0.negative);
    visit("mass", v0.parent.mass), visit("sigma_mass", v0.parent.sigma_mass());
    visit("pt", parent.pt()), visit("eta", parent.eta()), visit("phi", parent.phi);
    visit("x", at.x), visit("y", at.y), visit("z", at.z);
    visit("sigma_x", sigma(0)), visit("sigma_y", sigma(1)), visit("sigma_z", sigma(2)), visit("chi2", at.chi2);
    visit("vertex_id", v0.primary_vertex), visit("length", v0.flight.length);
    visit("sigma_length", v0.flight.sigma_length), visit("pointing_angle", v0.flight.pointing_angle);
    visit("pointing_chi2", v0.pointing_chi2), visit("t_min", at.time.begin), visit("t_max", at.time.end);
    visit("positive_pt", positive.pt()), visit("positive_eta", positive.eta()), visit("positive_phi", positive.phi);
    visit("negative_pt", negative.pt()), visit("negative_eta", negative.eta()), visit("negative_phi", negative.phi);
  }
};

struct ClusterRow {
  const Hit& hit;
  std::uint64_t module_id = 0;

  void describe(auto&& visit) const {
    visit("hit_id", hit.id), visit("layer", hit.layer), visit("module_id", module_id), visit("rof", hit.frame);
    visit("x", hit.x), visit("y", hit.y), visit("z", hit.z), visit("sigma_u", hit.sigma_u),
        visit("sigma_v", hit.sigma_v);
    visit("size_u", std::int32_t{hit.size_u}), visit("size_v", std::int32_t{hit.size_v});
  }
};

}  // namespace trellis::io

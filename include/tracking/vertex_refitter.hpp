#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <tracking/analysis/constants.hpp>
#include <tracking/fitting/line_of_track.hpp>
#include <tracking/vertexing/adaptive_fit.hpp>
#include <tracking/vertexing/vertex_list.hpp>
#include <vector>

namespace trellis::inline TRELLIS_TARGET {

/// Fits a primary vertex again without some of its tracks, on the host, with the tracker's robust fit and the beam
/// spot. It refers to the result, which must stay as it is. Threads may share one.
class VertexRefitter {
 public:
  /// `beam` is that of the tracker. Throws std::invalid_argument if a track names a vertex that there is not.
  VertexRefitter(const Beam& beam, const Result& result)
      : beam_{beam}, result_{&result}, contributors_(result.vertices.size()) {
    for (int track = 0; track < std::ssize(result.tracks); ++track) {
      const int vertex = result.tracks[track].vertex;
      if (vertex >= std::ssize(contributors_)) throw std::invalid_argument("a track names a vertex that there is not");
      if (vertex >= 0) contributors_[vertex].push_back(track);
    }
  }

  /// The indices are in Result::vertices and Result::tracks; tracks of other vertices change nothing. Gives nothing if
  /// no track is left, and throws std::out_of_range if there is no such vertex.
  [[nodiscard]] std::optional<Vertex> without(int vertex, std::span<const int> tracks) const {
    const Vertex& before = result_->vertices.at(vertex);
    std::vector<Line> lines;
    for (const int track : contributors_[vertex]) {
      if (std::ranges::find(tracks, track) == tracks.end()) lines.push_back(line_of(result_->tracks[track]));
    }
    if (lines.size() == contributors_[vertex].size()) return before;
    return lines.empty() ? std::nullopt : std::optional{fit(lines, before)};
  }

 private:
  using Line = detail::TrackAtBeam<float>;
  using Fit = detail::AdaptiveVertexFit<Kokkos::HostSpace>;

  static Line line_of(const Track& track) {
    return detail::line_of(track.at_beam, track.d0, track.chi2, track.ndf, track.pt_measured, {0, 1});
  }

  [[nodiscard]] Vertex fit(const std::vector<Line>& lines, Vertex vertex) const {
    using Table = detail::Columns<detail::TrackAtBeam, Kokkos::HostSpace>;
    const int count = static_cast<int>(lines.size());
    std::vector<int> words(lines.size() * Table::words);
    const Table table{detail::View<int, Kokkos::HostSpace>(words.data(), words.size()), count};
    for (int i = 0; i < count; ++i) table.set(i, lines[i]);
    const std::vector<float> rivals(lines.size());  // the lines are assigned, so nothing else explains them
    const Fit adaptive{.mixture = {.lines_from = table, .beam = beam_},
                       .explained = detail::View<const float, Kokkos::HostSpace>(rivals.data(), rivals.size())};

    detail::VertexCandidate candidate = detail::candidate_of(vertex, beam_, {0, 1});
    for (int round = 0; round < detail::analysis::vertex_rounds; ++round) {
      detail::Sums<Fit::count> sums;
      for (int i = 0; i < count; ++i) adaptive.add<float>(i, true, candidate.vertex, sums);
      if (adaptive.solve(sums, candidate) < detail::analysis::settled_chi2) break;
    }

    const detail::Point<float>&at = candidate.vertex.position, line = detail::beam_at(beam_, at.z);
    vertex = {.x = at.x + line.x + beam_.x,
              .y = at.y + line.y + beam_.y,
              .z = at.z,
              .contributors = count,
              .time = vertex.time};
    std::ranges::copy(candidate.covariance, vertex.covariance.begin());
    for (const Line& own : lines) {
      vertex.chi2 += detail::ImpactParameters<float>{own, candidate.vertex}.chi2();
      vertex.sum_pt2 += own.pt2;
    }
    return vertex;
  }

  Beam beam_;
  const Result* result_;
  std::vector<std::vector<int>> contributors_;  ///< by vertex
};

}  // namespace trellis::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <tracking/calibration/constants.hpp>
#include <tracking/calibration/track_chi2.hpp>
#include <tracking/result.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Tracks that start at one point, which lies near the beam line.
struct CommonVertex {
  std::vector<TrackChi2> tracks;  ///< with their vertex on the beam line
};

/// The tracks that a round fits the detector to, weighted, and sorted by their vertex.
class AlignmentTracks {
 public:
  /// The first holds the tracks that have no vertex.
  std::vector<CommonVertex> vertices = std::vector<CommonVertex>(1);
  std::vector<double> chi2s;  ///< per degree of freedom, of each track

  /// Makes room for the vertices of a further result.
  void begin(const Result& result) {
    first_ = vertices.size();
    vertices.resize(first_ + result.vertices.size());
  }

  /// `vertex` is the track's, or null if it is to start anywhere.
  void add(TrackChi2 tied, const Track& track, const Vertex* vertex, const Beam& beam) {
    TrackChi2 free = tied;
    free.free_vertex();
    if (!free.form.allFinite()) return;
    const double chi2 = std::max(free.value(), 0.0);
    const double weight = std::min((aligning::tail_freedom + track.ndf) / (aligning::tail_freedom + chi2), 1.0);
    chi2s.push_back(chi2 / track.ndf);
    const bool is_tied = vertex != nullptr && tie(tied, track.at_beam, *vertex, beam, chi2);
    TrackChi2& kept =
        vertices[is_tied ? first_ + track.vertex : 0].tracks.emplace_back(std::move(is_tied ? tied : free));
    kept.form *= weight;
    if (!is_tied) kept.points[0].module = -1;
  }

 private:
  /// Whether the track comes from the vertex.
  static bool tie(TrackChi2& track, const TrackState& start, const Vertex& vertex, const Beam& beam, double free_chi2) {
    const Eigen::Vector3d found{vertex.x, vertex.y, vertex.z};
    track.move_vertex(found - Eigen::Vector3d{start.x, start.y, start.z});
    if (!(track.value() - free_chi2 < aligning::vertex_chi2)) return false;
    const double along = vertex.z - beam.z;
    track.move_vertex(Eigen::Vector3d{beam.x + beam.slope_x * along, beam.y + beam.slope_y * along, vertex.z} - found);
    return true;
  }

  std::size_t first_ = 0;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

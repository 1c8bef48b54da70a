#pragma once

#include <tracking/kalman/helix.hpp>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/kokkos_ext/view.hpp>

/// Vertices, and the tracks that they are found from.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A track near the beam line, taken as straight: all that a vertex needs of it. It is called a line for short.
template <class Real>
struct TrackAtBeam {
  Real z0, z0_variance;  ///< mm, mm^2
  Real d0, d0_variance;
  Real cos_phi, sin_phi, tan_lambda;
  Real pt2;  ///< GeV^2; 0 if the pT is unsure
  Index<Real> first_time_bin, end_time_bin;
  Index<Real> track;  ///< index of its candidate, or -1

  /// Only then may it seed a vertex.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> has_sure_pt() const { return pt2 > Real{0.F}; }
  [[nodiscard]] KOKKOS_FUNCTION IndexRange time() const { return {first_time_bin, end_time_bin}; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> is_during(IndexRange other) const {
    return both(first_time_bin < other.end, Index<Real>{other.begin} < end_time_bin);
  }
};

/// The numbers of a vertex that are read in lanes.
template <class Real>
struct VertexParameters {
  Point<Real> position;                  ///< mm, about the beam line
  Real z_reach;                          ///< mm; how far from it the true z may lie
  Real transverse_variance, z_variance;  ///< mm^2
  Real tracks;                           ///< a weighted count
};

struct TimedVertex : VertexParameters<float> {
  IndexRange time;
  bool peripheral;  ///< from the looser search in otherwise empty frames
};

/// A vertex with all that its fit gives.
struct VertexCandidate {
  TimedVertex vertex;
  float covariance[6];  ///< lower triangle over x, y, z
  float significance;   ///< log odds
  float chi2, sum_pt2;
  int contributors;
};

/// The seed vertices that a pass may use, looked up by ROF.
template <class Space>
struct SeedVertexTable {
  View<const TimedVertex, Space> vertices;  ///< ROF by ROF, each in z
  View<const IndexRange, Space> of_rof;     ///< empty where tracks may come from anywhere in the luminous region

  /// Calls `visit(vertex, index, valid)` for the vertices of each lane, from `begin` up to `end`.
  template <class Indices, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Indices begin, Indices end, Visit visit) const {
    for (; any(begin < end); begin = begin + 1) {
      visit(look_up<VertexParameters>(vertices, begin, bits(begin < end)), begin, begin < end);
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/result.hpp>
#include <tracking/simd/math.hpp>

/// Tracks before and after their fit.
namespace trellis::detail::inline TRELLIS_TARGET {

/// The most layers on a track in a detector type.
template <class Detector>
inline constexpr int track_layers = std::max(Detector::topology.most_layers_crossed(), 3);

/// The hits of a possible track, on up to `Layers` layers.
template <int Layers>
struct Candidate {
  static constexpr int capacity = 2 * Layers;

  int size;         ///< 0 if the seed led nowhere
  float score;      ///< log odds
  float q_over_pt;  ///< 1/GeV, as the follower saw it
  int seed;         ///< index of the caller's seed, or -1
  LayerMask layers;
  LayerMask added_layers;  ///< those that the follower added to the seed
  std::int16_t pass;
  std::uint8_t removed_hits;     ///< by the fit
  bool starts_late, ends_early;  ///< it lacks the first, or the last, live layers along its helix
  bool absorbed;                 ///< it is a piece of a particle that another track stands for
  bool shares_hits;
  bool lost;  ///< it lost hits to a better one, and was kept on request
  /// From the inside out. They come last, so that most of them share a cache line with the rest.
  int hits[capacity];

  /// Starts to fetch the elements of an array that belong to most of its hits. Their fixed number spares a branch.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_from(const T* by_hit) const {
    constexpr int usual_hits = 7;
    if (size > 0) unrolled<usual_hits>([&](int i) { prefetch(by_hit + hits[min(i, size - 1)]); });
  }

  /// A detector type may have room for far more hits than its tracks have.
  KOKKOS_FORCEINLINE_FUNCTION void copy_to(Candidate& other) const {
    constexpr int usual_hits = 14;
    if (has_lanes<NativeSimd> && capacity > 2 * usual_hits && size <= usual_hits) {
      memcpy(&other, this, offsetof(Candidate, hits) + usual_hits * sizeof(int));
    } else {
      other = *this;
    }
  }
};

/// Several stages go through all fits, and most read only the first of its three cache lines.
struct FitResult {
  float d0, chi2, mass;
  float nominal_chi2;  ///< with the mass of the settings, also if a heavier one fits better
  std::int16_t ndf;
  std::int16_t first_suspect, last_suspect;  ///< the places of the hits among which a poor fit goes wrong
  bool stable;                               ///< finite, with positive definite covariances
  TrackState at_beam, outermost;

  /// Of its distance from the beam line.
  [[nodiscard]] KOKKOS_FUNCTION float beam_chi2(float beam_sigma_xy) const {
    return square(d0) / (at_beam.covariance[triangle_index(across, across)] + square(beam_sigma_xy));
  }

  [[nodiscard]] KOKKOS_FUNCTION float chi2_per_ndf() const { return stable ? chi2 / static_cast<float>(ndf) : huge; }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

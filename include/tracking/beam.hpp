#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <geometry/geometry.hpp>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>
#include <utility>
#include <vector>

namespace trellis {

/// The beam of a geometry, moved to the median of a result's vertices, each weighted by its tracks.
/// If no vertex has a track, they weigh equally. Throws std::invalid_argument if there is no vertex.
inline Beam estimate_beam(const Geometry& geometry, const Result& result) {
  detail::require(!result.vertices.empty(), "the beam position cannot be estimated: no vertex was found");
  std::int64_t tracks = 0;
  for (const Vertex& vertex : result.vertices) tracks += vertex.contributors;
  const bool has_tracks = tracks > 0;
  const auto median = [&](float Vertex::*coordinate, float slope) {
    std::vector<std::pair<float, int>> values;  // with their weights
    for (const Vertex& vertex : result.vertices) {
      values.emplace_back(vertex.*coordinate - slope * (vertex.z - geometry.beam.z),
                          has_tracks ? vertex.contributors : 1);
    }
    std::ranges::sort(values);
    std::int64_t half = (has_tracks ? tracks : std::ssize(values)) / 2;
    return std::ranges::find_if(values, [&](const auto& value) { return (half -= value.second) < 0; })->first;
  };
  Beam beam = geometry.beam;
  beam.x = median(&Vertex::x, beam.slope_x);
  beam.y = median(&Vertex::y, beam.slope_y);
  return beam;
}

/// The position of the beam as measure_beam found it, with its errors.
struct BeamEstimate {
  Beam beam{};                     ///< that of the geometry, with the measured x and y
  float error_x = 0, error_y = 0;  ///< mm
  std::int64_t tracks = 0;         ///< tracks that point back to this beam
  bool converged = false;          ///< the last round moved it by no more than its errors and its width allow

  /// With fewer, one decay or a few fakes can move it far beyond its errors.
  static constexpr std::int64_t fewest_tracks = 20;

  /// Whether the estimate has converged on enough tracks to be used.
  [[nodiscard]] bool is_sound() const { return converged && tracks >= fewest_tracks; }
};

namespace detail {

/// The normal equations for a move of the beam, from tracks that each measure it across their own direction.
struct BeamEquations {
  double xx = 0, xy = 0, yy = 0, x = 0, y = 0;
  std::int64_t tracks = 0;

  /// `spread` in mm is added to each track's error, and a track weighs less the further it misses the beam.
  BeamEquations(const Result& result, const Beam& beam, double spread) {
    constexpr double tail_freedom = 4, own_chi2 = 9;  // of a Student's t; three standard deviations
    for (const Track& track : result.tracks) {
      const TrackState& state = track.at_beam;
      const double left_x = -std::sin(state.phi), left_y = std::cos(state.phi), along = state.z - beam.z;
      const double d0 =
          (state.x - beam.x - beam.slope_x * along) * left_x + (state.y - beam.y - beam.slope_y * along) * left_y;
      const double variance = state.covariance[triangle_index(across, across)] + spread * spread;
      const double weight = (tail_freedom + 1) / (tail_freedom * variance + d0 * d0);
      xx += weight * left_x * left_x;
      xy += weight * left_x * left_y;
      yy += weight * left_y * left_y;
      x += weight * left_x * d0;
      y += weight * left_y * d0;
      tracks += d0 * d0 < own_chi2 * variance ? 1 : 0;
    }
  }
};

/// Fits the beam to the tracks of a result. The spread shrinks from `uncertainty`, in mm, to the beam's own width.
/// Derivation: docs/vertexing.md#the-beam.
inline BeamEstimate fit_beam(const Result& result, const Beam& start, double uncertainty) {
  constexpr int rounds = 16;
  constexpr double shrinking = 0.6;                      // for each round; in all a factor of 2,000
  const double prior = 1 / (uncertainty * uncertainty);  // keeps a direction that no track measures where it is
  // Each collision lies off the beam's centre, and takes all its tracks along.
  double tracks = 0, squares = 0;
  for (const Vertex& vertex : result.vertices) {
    tracks += vertex.contributors;
    squares += std::pow(vertex.contributors, 2);
  }
  const double shared_variance = std::pow(start.sigma_xy, 2) * (tracks > 0 ? squares / (tracks * tracks) : 1);

  BeamEstimate estimate{.beam = start};
  for (int round = 0; round < rounds; ++round) {
    const BeamEquations sums{result, estimate.beam,
                             std::hypot(start.sigma_xy, uncertainty * std::pow(shrinking, round))};
    const double xx = sums.xx + prior, yy = sums.yy + prior, determinant = xx * yy - sums.xy * sums.xy;
    estimate.beam.x += static_cast<float>((yy * sums.x - sums.xy * sums.y) / determinant);
    estimate.beam.y += static_cast<float>((xx * sums.y - sums.xy * sums.x) / determinant);
    estimate.error_x = static_cast<float>(std::sqrt(yy / determinant + shared_variance));
    estimate.error_y = static_cast<float>(std::sqrt(xx / determinant + shared_variance));
    estimate.tracks = sums.tracks;
  }
  return estimate;
}

/// Sure, stiff tracks from anywhere within a distance of the beam.
inline Settings beam_search(float uncertainty) {
  constexpr float min_pt = 0.5F;  // GeV; stiff tracks scatter little, so they point back well
  constexpr float min_score = 6;  // log odds; a few sure tracks are enough
  const Pass of_four{.pointing = Pointing::luminous_region,
                     .min_pt = min_pt,
                     .displacement = uncertainty,
                     .road_layers = 4,  // one more than usual, to make up for the weak constraint of the beam
                     .min_score = min_score};
  Pass of_three = of_four;
  of_three.road_layers = 3;
  of_three.min_layers = automatic;
  of_three.most_seeding_layers = 3;
  return {.passes = {of_four, of_three}};
}

}  // namespace detail

/// Measures the beam's x and y when it may be up to about 8 mm from where a geometry has it. `reconstruct(geometry,
/// settings)` returns the Result of some typical hits. Throws std::invalid_argument if it finds no track or vertex.
template <class Reconstruct>
BeamEstimate measure_beam(Geometry geometry, Reconstruct reconstruct) {
  constexpr float first_uncertainty = 3, last_uncertainty = 0.2F;  // mm; the search reaches 3.5 times as far
  constexpr int most_rounds = 6;
  constexpr float settled_errors = 3, least_move = 0.01F;  // the second in mm, for a beam that is a point
  BeamEstimate estimate;
  float uncertainty = first_uncertainty;
  for (int round = 0; round < most_rounds && !estimate.converged; ++round) {
    const Result result = reconstruct(geometry, detail::beam_search(uncertainty));
    if (result.tracks.empty()) return round > 0 ? estimate : BeamEstimate{.beam = estimate_beam(geometry, result)};
    estimate = detail::fit_beam(result, geometry.beam, uncertainty);
    const float move = std::hypot(estimate.beam.x - geometry.beam.x, estimate.beam.y - geometry.beam.y);
    // A wide search favours tracks that miss the old beam least, so only a narrow one can settle it.
    estimate.converged =
        round > 0 && move < settled_errors * std::hypot(estimate.error_x, estimate.error_y) + least_move;
    uncertainty = std::clamp(move / 4, last_uncertainty, first_uncertainty);
    geometry.beam = estimate.beam;
  }
  return estimate;
}

/// The beam of measure_beam, without its errors.
template <class Reconstruct>
Beam find_beam(Geometry geometry, Reconstruct reconstruct) {
  return measure_beam(std::move(geometry), std::move(reconstruct)).beam;
}

}  // namespace trellis

#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <tracking/calibration/constants.hpp>
#include <tracking/calibration/median.hpp>
#include <tracking/detector/beam_line.hpp>
#include <tracking/result.hpp>
#include <tracking/simd/math.hpp>
#include <vector>

/// The size of the beam, from its vertices. The global fit gives its line.
namespace trellis::detail::inline TRELLIS_TARGET {

/// With fewer vertices a size is left as given, and with fewer tracks a vertex may be a decay.
inline constexpr int fewest_beam_vertices = 10, fewest_vertex_tracks = 3;

struct Estimate {
  double value = 0, error = 0;  ///< an error of 0 stands for no measurement

  /// What is known beforehand stands, unless this contradicts it.
  [[nodiscard]] float or_else(float given) const {
    return error > 0 && std::abs(value - given) > aligning::significant_errors * error ? static_cast<float>(value)
                                                                                       : given;
  }
};

/// One coordinate of a vertex about the beam line, from its tracks alone.
struct VertexOffset {
  double offset, variance;  ///< mm and mm^2
};

/// The likeliest spread of the vertices beyond their own errors, in mm.
inline Estimate measure_width(std::span<const VertexOffset> coordinates, double start) {
  constexpr int rounds = 20;
  constexpr double largest_chi2 = 12;      // a vertex further off is a decay or a fake, and counts as there
  constexpr double variance_error = 0.05;  // relative; how well the tracks' errors are known
  if (coordinates.size() < 2 * fewest_beam_vertices) return {};
  double variance = square(start), error = 0;
  for (int round = 0; round < rounds; ++round) {
    double weights = 0, excess = 0, own = 0;
    for (const VertexOffset& vertex : coordinates) {
      const double total = variance + vertex.variance, weight = 1 / square(total);
      weights += weight;
      excess += weight * (std::min(square(vertex.offset), largest_chi2 * total) - vertex.variance);
      own += weight * vertex.variance;
    }
    error = std::hypot(std::sqrt(2 / weights), variance_error * own / weights);
    variance = std::max(excess / weights, error);  // a beam too narrow to resolve is taken at its upper limit
  }
  return {std::sqrt(variance), error / (2 * std::sqrt(variance))};
}

struct BeamLength {
  Estimate centre, sigma;  ///< mm
};

inline BeamLength measure_length(std::span<const double> vertex_z) {
  if (vertex_z.size() < fewest_beam_vertices) return {};
  const auto count = static_cast<double>(vertex_z.size());
  double mean = 0, variance = 0;
  for (const double z : vertex_z) mean += z / count;
  for (const double z : vertex_z) variance += square(z - mean) / (count - 1);
  return {{mean, std::sqrt(variance / count)}, {std::sqrt(variance), std::sqrt(variance / (2 * count))}};
}

/// Cosmics that pass near the beam line make a few vertices by chance, which say nothing of a beam.
inline bool has_collisions(const Result& result) {
  constexpr double least_share = 0.05;  // of the tracks
  double tracks = 0;
  for (const Vertex& vertex : result.vertices)
    tracks += vertex.contributors >= fewest_vertex_tracks ? vertex.contributors : 0;
  return tracks > least_share * static_cast<double>(result.tracks.size());
}

/// mm; how far the median vertex lies from a beam line, or 0 if that may be chance. `width` is the beam's, in mm.
inline double beam_miss_of(const Result& result, const Beam& beam, double width) {
  constexpr double least_miss = 0.03;  // mm; about the error of a small collision's vertex
  std::vector<double> xs, ys;
  for (const Vertex& vertex : result.vertices) {
    if (vertex.contributors < fewest_vertex_tracks) continue;
    const Point<float> line = beam_at(beam, vertex.z);
    xs.push_back(vertex.x - beam.x - line.x);
    ys.push_back(vertex.y - beam.y - line.y);
  }
  if (std::ssize(xs) < fewest_beam_vertices || !has_collisions(result)) return 0;
  constexpr double errors = 5;  // of a mean; a median in two coordinates seldom strays further
  const double miss = std::hypot(median_of(xs), median_of(ys));
  return miss > least_miss + errors * width / std::sqrt(xs.size()) ? miss : 0;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

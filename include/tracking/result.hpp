#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <geometry/geometry.hpp>
#include <span>
#include <string_view>
#include <tracking/health.hpp>
#include <utility>
#include <vector>

namespace trellis {

/// From `begin` up to `end`, in ns.
struct TimeRange {
  std::int64_t begin = 0, end = 0;

  [[nodiscard]] constexpr bool overlaps(const TimeRange& other) const { return begin < other.end && other.begin < end; }
  friend constexpr bool operator==(const TimeRange&, const TimeRange&) = default;
};

/// Earlier and later than the time of any frame, in ns.
inline constexpr std::int64_t start_of_time = INT64_MIN, end_of_time = INT64_MAX;

namespace detail {

template <class Time>
std::int64_t saturated_time(Time time) {
  constexpr std::int64_t limit = std::int64_t{1} << 62;  // ns; beyond latest_time, and leaves room to add time errors
  return static_cast<std::int64_t>(std::clamp<Time>(time, -limit, limit));
}

/// A duration, rounded up.
inline std::int64_t whole_ns(double duration) {
  constexpr double longest = 1e17;  // ns, three years; keeps sums of times within 64 bits
  return static_cast<std::int64_t>(std::ceil(std::min(duration, longest)));
}

}  // namespace detail

/// The time of a valid layer's frame, without its time error. Both ends are rounded down and saturate at +-2^62 ns.
/// They are exact if the frame length is a whole number of ns, and else as precise as a long double.
inline TimeRange frame_time(const Layer& layer, std::int64_t frame) {
  constexpr double longest_frame = 9e18;  // ns; fits in 64 bits, and one such frame passes the limit from any offset
  const double length = std::min(layer.frame_length, longest_frame);
  const auto whole_length = static_cast<std::int64_t>(length);
  if (static_cast<double>(whole_length) != length) {
    const long double begin = std::floor(layer.frame_offset + static_cast<long double>(frame) * length);
    const long double end = std::floor(layer.frame_offset + (frame + 1.0L) * length);
    return {detail::saturated_time(begin), detail::saturated_time(end)};
  }
  const auto offset = static_cast<std::int64_t>(std::floor(layer.frame_offset));
  const __int128_t begin = offset + __int128_t{frame} * whole_length;
  return {detail::saturated_time(begin), detail::saturated_time(begin + whole_length)};
}

/// The same with the layer's time error on both sides.
inline TimeRange widened_frame_time(const Layer& layer, std::int64_t frame) {
  const TimeRange exact = frame_time(layer, frame);
  const std::int64_t error = detail::whole_ns(layer.time_error);
  return {exact.begin - error, exact.end + error};
}

/// Rows and columns of a track's covariance. The first two are offsets in the vertical plane through the state's
/// point that faces the track: `across` is horizontal and positive to the left. At the beam they are d0 and z0.
enum Parameter : int { across, height, azimuth, dip, inverse_pt };

/// Where element (row, column) of a symmetric matrix lies in its lower triangle, stored row by row.
constexpr int triangle_index(int row, int column) {
  return row >= column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row;
}

/// A point of a track, its momentum there, and their errors.
struct TrackState {
  float x = 0, y = 0, z = 0;           ///< mm
  float phi = 0;                       ///< rad; azimuth of the momentum
  float tan_lambda = 0;                ///< pz / pT
  float q_over_pt = 0;                 ///< 1 / GeV
  std::array<float, 15> covariance{};  ///< lower triangle, in the order of Parameter

  [[nodiscard]] float pt() const { return 1 / std::abs(q_over_pt); }
  [[nodiscard]] float eta() const { return std::asinh(tan_lambda); }
  [[nodiscard]] int charge() const { return q_over_pt < 0 ? -1 : 1; }
  /// The standard deviation of one parameter.
  [[nodiscard]] float sigma(Parameter which) const { return std::sqrt(covariance[triangle_index(which, which)]); }
};

/// How far a track can be trusted, from least to most.
enum class Quality : std::uint8_t {
  duplicate,   ///< lost its hits to a better track; kept only on request
  loose,       ///< a triplet, or a poor fit
  tight,       ///< a good fit on four layers or more
  high_purity  ///< tight, and far more likely a particle than a chance alignment
};

/// A fitted track. Result::hits_of gives the ids of its hits.
struct Track {
  TrackState at_beam;          ///< at the closest approach to the beam line, from the hits alone
  TrackState outermost;        ///< at the outermost hit, after the material of its layer
  float d0 = 0;                ///< signed distance from the beam line
  float chi2 = 0;              ///< of the fit
  std::int32_t ndf = 0;        ///< degrees of freedom of the fit
  float score = 0;             ///< log of the odds of a particle against a chance alignment
  float mass = 0;              ///< the hypothesis that the fit used
  std::int32_t vertex = -1;    ///< index in Result::vertices, or -1
  std::int32_t pass = 0;       ///< index in Settings::passes
  std::int32_t seed = -1;      ///< index of the caller's seed or hit list, or -1
  LayerMask layers = 0;        ///< layers with a hit
  LayerMask added_layers = 0;  ///< those of them that the follower added to the seed
  TimeRange time;              ///< the time that its hits' frames allow
  std::int64_t first_hit = 0;  ///< index in Result::hit_ids
  std::int32_t hit_count = 0;
  Quality quality = Quality::loose;
  bool shares_hits = false;  ///< whether another track has one of its hits
  bool pt_measured = true;   ///< false without a field: pT is then FitSettings::nominal_pt
};

/// A collision point, or the point of a decay.
struct Vertex {
  float x = 0, y = 0, z = 0;
  std::array<float, 6> covariance{};  ///< lower triangle over x, y, z
  float chi2 = 0;
  float sum_pt2 = 0;              ///< GeV^2, over its contributors
  std::int32_t contributors = 0;  ///< number of tracks
  bool peripheral = false;        ///< a seed vertex from the looser search in otherwise empty frames
  TimeRange time;
};

/// The steps of a reconstruction, as StageCounters names them.
enum class Stage : std::uint8_t {
  hits,
  seed_vertices,
  grids,
  doublets,
  cells,
  roads,
  follow,
  resolve,
  fit,
  vertices,
  health
};

/// The name of each Stage.
inline constexpr std::array<std::string_view, 11> stage_names{
    "hits", "seed_vertices", "grids", "doublets", "cells", "roads", "follow", "resolve", "fit", "vertices", "health"};

/// What one stage did, summed over all blocks of time.
struct StageCounters {
  Stage stage = Stage::hits;
  int pass = -1;             ///< -1 outside the passes
  std::int64_t made = 0;     ///< objects that came out
  std::int64_t dropped = 0;  ///< objects that went in and started none
  std::int64_t limited = 0;  ///< searches cut short by a setting that bounds the work
  double seconds = 0;
  std::size_t bytes = 0;      ///< most working memory in use at its end
  std::int64_t searches = 0;  ///< all searches that such a setting bounds
};

/// What each stage did, and how many hits and tracks were left out, by cause.
struct Counters {
  std::vector<StageCounters> stages;
  std::int64_t invalid_hits = 0;    ///< skipped: not finite, on no layer or module, or in a frame beyond 64-bit time
  std::int64_t off_layer_hits = 0;  ///< skipped: far outside their layer's envelope
  std::int64_t masked_hits = 0;     ///< in frames that a trigger list or the multiplicity window left out
  std::int64_t unstable_fits = 0;   ///< tracks dropped for a result that is not finite or not positive definite
  std::int64_t poor_fits = 0;       ///< tracks dropped for their chi2
  std::int64_t removed_hits = 0;    ///< that the fit took off tracks, as outliers or as their ends
  std::int64_t joined_pieces = 0;   ///< tracks that were found to be pieces of others

  /// The counters of a stage, which are added if there are none yet.
  StageCounters& of(Stage stage, int pass = -1) {
    const auto found = std::ranges::find_if(stages, [&](const auto& s) { return s.stage == stage && s.pass == pass; });
    return found != stages.end() ? *found : stages.emplace_back(StageCounters{stage, pass});
  }

  /// The share of a pass's searches for doublets that Pass::max_partners has narrowed; NaN if it made none.
  [[nodiscard]] double narrowed_share(int pass) const {
    const auto found =
        std::ranges::find_if(stages, [&](const auto& s) { return s.stage == Stage::doublets && s.pass == pass; });
    if (found == stages.end()) return tally::unknown;
    return tally::ratio(static_cast<double>(found->limited), static_cast<double>(found->searches));
  }

  /// Adds the counters of another result.
  void add(const Counters& other) {
    for (const StageCounters& part : other.stages) {
      StageCounters& sum = of(part.stage, part.pass);
      sum.made += part.made;
      sum.dropped += part.dropped;
      sum.limited += part.limited;
      sum.searches += part.searches;
      sum.seconds += part.seconds;
      sum.bytes = std::max(sum.bytes, part.bytes);
    }
    invalid_hits += other.invalid_hits;
    off_layer_hits += other.off_layer_hits;
    masked_hits += other.masked_hits;
    unstable_fits += other.unstable_fits;
    poor_fits += other.poor_fits;
    removed_hits += other.removed_hits;
    joined_pieces += other.joined_pieces;
  }
};

/// A frame that did not fit in the memory allowed.
struct SkippedFrame {
  int layer = 0;
  std::int64_t frame = 0;
  std::int64_t hits = 0;

  friend constexpr bool operator==(const SkippedFrame&, const SkippedFrame&) = default;
};

/// Tracks and vertices, in host memory, each sorted by the start of their time range.
struct Result {
  std::vector<Track> tracks;
  std::vector<std::uint64_t> hit_ids;  ///< of all tracks, each from the inside out
  std::vector<Vertex> vertices;        ///< fitted from the tracks
  std::vector<Vertex> seed_vertices;   ///< those that guided the search
  std::vector<SkippedFrame> skipped;   ///< frames that did not fit in the memory allowed
  Counters counters;
  Health health{};

  /// The ids of a track's hits, from the inside out.
  [[nodiscard]] std::span<const std::uint64_t> hits_of(const Track& track) const {
    return std::span{hit_ids}.subspan(track.first_hit, track.hit_count);
  }

  /// Empties the result but keeps its storage.
  void clear() {
    tracks.clear();
    hit_ids.clear();
    vertices.clear();
    seed_vertices.clear();
    skipped.clear();
    counters.stages.clear();
    counters = {std::move(counters.stages)};
    health = {};
  }

  /// Blocks that overlap may each skip the same frame.
  void note_skipped(const SkippedFrame& frame) {
    if (std::find(skipped.rbegin(), skipped.rend(), frame) == skipped.rend()) skipped.push_back(frame);
  }

  /// Adds the result of a later stretch of time.
  void append(const Result& later) {
    const auto extend = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
    for (Track track : later.tracks) {
      track.first_hit += static_cast<std::int64_t>(hit_ids.size());
      if (track.vertex >= 0) track.vertex += static_cast<std::int32_t>(vertices.size());
      tracks.push_back(track);
    }
    extend(hit_ids, later.hit_ids);
    extend(vertices, later.vertices);
    extend(seed_vertices, later.seed_vertices);
    for (const SkippedFrame& frame : later.skipped) note_skipped(frame);
    counters.add(later.counters);
    health.add(later.health);
  }
};

}  // namespace trellis

#pragma once

#include <span>
#include <tracking/diagnosis/evidence.hpp>

namespace trellis {

/// How the hits in a layer's frames rise and fall with those of the innermost layer that has any.
struct FrameMatch {
  int reference = 0;                         ///< that layer
  double correlation = tally::unknown;       ///< with the frames' times as they are given
  double shift = 0;                          ///< ns; to be added to the layer's offset, if that matches clearly better
  double best_correlation = tally::unknown;  ///< with that shift
};

namespace detail {

/// Compares the frames of two layers. Times count from the reference's first frame, which keeps them exact.
class FrameComparison {
 public:
  FrameComparison(const Layer& layer, std::span<const FrameHits> frames, const Layer& reference,
                  std::span<const FrameHits> reference_frames)
      : length_{layer.frame_length},
        reference_length_{reference.frame_length},
        slack_{layer.time_error + reference.time_error} {
    const std::int64_t origin = frame_time(reference, reference_frames[0].number).begin;
    const auto listed = [&](const Layer& of, std::span<const FrameHits> all) {
      std::vector<Frame> list;
      for (const FrameHits& frame : all) {
        const __int128_t begin = __int128_t{frame_time(of, frame.number).begin} - origin;
        list.push_back({static_cast<double>(begin), static_cast<double>(frame.hits)});
      }
      return list;
    };
    frames_ = listed(layer, frames);
    reference_ = listed(reference, reference_frames);
    first_ = frames_[0].begin;
    // Beyond the frames that were kept of the reference, nothing is known of it.
    if (reference_.size() == Health::kept_frames)
      std::erase_if(frames_,
                    [&](const Frame& frame) { return frame.begin - first_ + length_ > reference_.back().begin; });
  }

  struct Outcome {
    double correlation;
    double unreached;  ///< the share of the reference's hits that lie in frames with which no track is looked for
  };

  [[nodiscard]] double size() const { return static_cast<double>(frames_.size()); }
  [[nodiscard]] double hits() const {
    double sum = 0;
    for (const Frame& frame : frames_) sum += frame.hits;
    return sum;
  }
  /// As many Gaussian counts would tell as much. A few collisions among frames of noise make it small.
  [[nodiscard]] double effective_size() const {
    constexpr double gaussian_kurtosis = 3;
    double mean = 0, squares = 0, fourths = 0;
    for (const Frame& frame : frames_) mean += frame.hits / size();
    for (const Frame& frame : frames_) {
      squares += std::pow(frame.hits - mean, 2);
      fourths += std::pow(frame.hits - mean, 4);
    }
    return fourths > 0 ? std::min(size(), gaussian_kurtosis * squares * squares / fourths) : 0;
  }
  /// ns; when the layer's first frame begins.
  [[nodiscard]] double first() const { return first_; }

  /// Correlates the hits of each frame with those that the reference has in its time, after a shift in ns.
  [[nodiscard]] Outcome at(double shift) const {
    double x = 0, y = 0, xx = 0, xy = 0, yy = 0, unreached = 0;
    auto first = reference_.begin();
    for (const Frame& frame : frames_) {
      const double begin = frame.begin + shift, end = begin + length_;
      while (first != reference_.end() && first->begin + reference_length_ <= begin) ++first;
      double during = 0;
      for (auto other = first; other != reference_.end() && other->begin < end; ++other) {
        const double other_end = other->begin + reference_length_;
        const double hits =
            other->hits * (std::min(end, other_end) - std::max(begin, other->begin)) / reference_length_;
        during += hits;
        if (other_end + slack_ <= frame.begin || frame.begin + length_ + slack_ <= other->begin) unreached += hits;
      }
      x += during;
      y += frame.hits;
      xx += during * during;
      xy += during * frame.hits;
      yy += frame.hits * frame.hits;
    }
    const double spreads = (size() * xx - x * x) * (size() * yy - y * y);
    return {.correlation = spreads > 0 ? (size() * xy - x * y) / std::sqrt(spreads) : 0,
            .unreached = x > 0 ? unreached / x : 0};
  }

 private:
  struct Frame {
    double begin, hits;
  };

  double length_, reference_length_, slack_, first_ = 0;  // ns
  std::vector<Frame> frames_, reference_;
};

}  // namespace detail

inline FrameMatch match_frames(const Geometry& geometry, const Health& health, int layer) {
  constexpr double fewest_frames = 6, fewest_hits = 30;  // a few lone hits match some shift by chance
  constexpr double good_enough = 0.97;                   // a correlation that leaves no room for an offset
  constexpr double least_gain = 1.5;        // by which a shift must lower the variance that is not explained
  constexpr double least_log_odds = 11;     // of that shift
  constexpr double least_unreached = 0.04;  // a smaller share costs few tracks
  constexpr int steps_per_frame = 8, finely_searched = 2, searched = 8;  // the last two in frames, on each side
  const auto reference = std::ranges::find_if(health.frames, [](const auto& frames) { return !frames.empty(); });
  FrameMatch match{.reference = static_cast<int>(reference - health.frames.begin())};
  if (layer >= std::ssize(health.frames) || health.frames[layer].empty()) return match;
  const Layer &own = geometry.layers[layer], &other = geometry.layers[match.reference];
  const detail::FrameComparison comparison{own, health.frames[layer], other, *reference};
  if (comparison.size() < fewest_frames || comparison.hits() < fewest_hits) return match;
  match.correlation = match.best_correlation = comparison.at(0).correlation;
  if (match.correlation > good_enough) return match;

  detail::FrameComparison::Outcome best{.correlation = std::max(match.correlation, 0.0), .unreached = 0};
  const double unexplained = 1 - best.correlation * best.correlation,
               length = std::max(own.frame_length, other.frame_length);
  double best_shift = 0;
  const auto consider = [&](double shift) {
    const auto outcome = comparison.at(shift);
    if (outcome.correlation <= best.correlation) return;
    best = outcome;
    best_shift = shift;
  };
  for (int step = -searched * steps_per_frame; step <= searched * steps_per_frame; ++step) {
    if (std::abs(step) < finely_searched * steps_per_frame || step % (steps_per_frame / 2) == 0)
      consider(step * length / steps_per_frame);
  }
  consider(-comparison.first());  // for a layer that counts from another epoch
  const double gain = unexplained / std::max(1 - best.correlation * best.correlation, 1e-9);
  if (gain > least_gain && (comparison.effective_size() - 2) / 2 * std::log(gain) > least_log_odds &&
      best.unreached > least_unreached) {
    match.shift = best_shift;
    match.best_correlation = best.correlation;
  }
  return match;
}

namespace detail {

inline std::string time_offsets(const Evidence& run) {
  LayerMask shifted = 0;
  FrameMatch clearest;
  int clearest_layer = 0;
  for (int layer = 0; layer < std::ssize(run.health.frames); ++layer) {
    const FrameMatch match = match_frames(run.geometry, run.health, layer);
    if (match.shift == 0) continue;
    if (shifted == 0 || match.best_correlation > clearest.best_correlation) {
      clearest = match;
      clearest_layer = layer;
    }
    shifted |= layer_bit(layer);
  }
  if (shifted == 0) return {};
  return "the frames of " + layer_list(shifted) +
         sentence(
             " have a time offset against layer %.0f: the hits of layer %.0f follow its hits with a correlation of "
             "%.2f, but of %.2f once %.0f ns are added; correct rof_offset_ns",
             clearest.reference, clearest_layer, clearest.correlation, clearest.best_correlation, clearest.shift);
}

inline std::string all_masked(const Evidence& run) {
  if (run.counters.masked_hits == 0 || !run.health.layers.empty()) return {};
  const FrameSettings& frames = run.settings.frames;
  std::int64_t first = end_of_time;
  for (std::size_t layer = 0; layer < run.health.frames.size(); ++layer) {
    for (const FrameHits& frame : run.health.frames[layer])
      first = std::min(first, frame_time(run.geometry.layers[layer], frame.number).begin);
  }
  const std::string start = sentence("all %.0f hits are masked: ", run.counters.masked_hits);
  const std::string times = "no trigger lies in a frame, of which the first starts at " + std::to_string(first) +
                            " ns; give the triggers in ns on the frames' clock";
  if (frames.min_multiplicity == 0 && frames.max_multiplicity == 0) return start + times;
  return start + sentence(
                     "no frame of layer %.0f has the hits that frames.min_multiplicity and frames.max_multiplicity ask "
                     "for, or a trigger in it",
                     frames.multiplicity_layer);
}

}  // namespace detail
}  // namespace trellis

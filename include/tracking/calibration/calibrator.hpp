#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <tracking/beam.hpp>
#include <tracking/calibration/aligner.hpp>
#include <tracking/calibration/residual_histograms.hpp>
#include <tracking/calibration/silent_modules.hpp>
#include <tracking/calibration/time_shifts.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Throws std::invalid_argument if the settings are impossible, or the samples are not of one detector.
inline void validate(std::span<const CalibrationSample> samples, const CalibrationSettings& settings) {
  trellis::validate(settings);
  require(!samples.empty(), "a calibration needs a sample");
  for (const CalibrationSample& sample : samples) {
    trellis::validate(sample.geometry);
    require_same_detector(samples[0].geometry, sample.geometry);
  }
}

/// The steps of a calibration, in their order.
template <class Space>
class Calibrator {
 public:
  using Reconstruct = std::function<Result(const Geometry&, const Settings&, std::span<const Hit>)>;

  Calibrator(const Space& space, std::span<const CalibrationSample> samples, const CalibrationSettings& settings,
             Reconstruct reconstruct)
      : space_{space},
        samples_{samples},
        settings_{settings},
        reconstruct_{std::move(reconstruct)},
        given_{&samples[0].geometry},
        largest_(std::ranges::max_element(samples, {}, [](const auto& one) { return one.hits.size(); }) -
                 samples.begin()),
        is_telescope_{shear_for(*given_).is_used()},
        aligner_{*given_, settings.uncertainty, resolution()},
        report_{.calibration = calibration_of(*given_), .given_beam = given_->beam},
        added_error_{settings.uncertainty} {
    for (const CalibrationSample& sample : samples) {
      hits_.emplace_back(sample.hits);
      all_hits_ += sample.hits.size();
    }
  }

  CalibrationReport run() && {
    const Health health = survey();
    match_frames_of(health);
    if (!is_telescope_) find_far_beam();
    while (!report_.converged && std::ssize(report_.rounds) < aligning::most_rounds) run_round();
    refine_times(health);
    aligner_.describe(report_);
    judge_result();
    warn();
    return std::move(report_);
  }

 private:
  /// Reconstructs the largest sample as it is described, and finds the silent modules.
  [[nodiscard]] Health survey() {
    const CalibrationSample& sample = samples_[largest_];
    Result result = reconstruct_(sample.geometry, settings_.tracker, sample.hits);
    find_silent_modules(samples_, sample.geometry, result.tracks, report_.calibration.modules);
    return std::move(result.health);
  }

  /// mm; of the best layer, along its better axis.
  [[nodiscard]] float resolution() const {
    constexpr float typical = 0.01F;  // mm; where only the hits have errors
    float best = huge;
    for (const Layer& layer : given_->layers) {
      if (const float own = std::min(layer.sigma_u, layer.sigma_v); own > 0) best = std::min(best, own);
    }
    return best < huge ? std::max(best, finest_resolution) : typical;
  }

  /// A sample's geometry as calibrated so far, with wide errors for what is still to be found.
  [[nodiscard]] Geometry trial_geometry(std::size_t sample) const {
    Calibration calibration = report_.calibration;
    for (int i = 0; i < std::ssize(calibration.modules) && added_error_ > 0; ++i) {
      Alignment& alignment = calibration.modules[i].alignment;
      const auto unsettled = static_cast<float>(aligning::unsettled_share * aligner_.last_move_of(i));
      alignment.error_u = std::hypot(alignment.error_u, unsettled);
      alignment.error_v = std::hypot(alignment.error_v, unsettled);
    }
    Geometry geometry = calibrated(samples_[sample].geometry, calibration);
    geometry.beam.sigma_xy = std::hypot(geometry.beam.sigma_xy, added_error_);
    for (Layer& layer : geometry.layers) layer.alignment_error = std::hypot(layer.alignment_error, added_hit_error());
    return geometry;
  }

  [[nodiscard]] float added_hit_error() const { return given_->modules.empty() ? 0 : added_error_; }

  [[nodiscard]] Result find_tracks(std::size_t sample, const Geometry& geometry, Settings settings) const {
    for (Pass& pass : settings.passes) pass.seeding_resolution = std::hypot(pass.seeding_resolution, added_hit_error());
    return reconstruct_(geometry, settings, samples_[sample].hits);
  }

  void match_frames_of(const Health& health) {
    for (int layer = 0; layer < std::ssize(given_->layers); ++layer)
      report_.calibration.layers[layer].time_shift =
          std::round(match_frames(samples_[largest_].geometry, health, layer).shift);
  }

  /// The rounds only see a beam that is within their added error.
  void find_far_beam() {
    Geometry geometry = trial_geometry(largest_);
    geometry.beam = given_->beam;
    bool has_tracks = true;
    const auto search = [&](const Geometry& trial, Settings settings) {
      settings.fit = settings_.tracker.fit;
      settings.max_memory = settings_.tracker.max_memory;
      Result result = find_tracks(largest_, trial, settings);
      has_tracks = !result.tracks.empty();
      return result;
    };
    try {
      const BeamEstimate found = trellis::measure_beam(geometry, search);
      if (!found.is_sound() ||
          std::hypot(found.beam.x - geometry.beam.x, found.beam.y - geometry.beam.y) < added_error_)
        return;
      aligner_.move_beam(found.beam);
      report_.calibration.beam = found.beam;
    } catch (const std::invalid_argument&) {
      if (has_tracks) throw;  // too few tracks are reported at the end
    }
  }

  /// The stiffest that a sample has room for, in the order of the result.
  [[nodiscard]] std::vector<int> select_tracks(std::size_t sample, const Geometry& geometry,
                                               const Result& result) const {
    std::vector<int> selected;
    for (int i = 0; i < std::ssize(result.tracks); ++i) {
      const Track& track = result.tracks[i];
      const TrackState &first = track.at_beam, &last = track.outermost;
      const float arc = std::max(std::hypot(last.x - first.x, last.y - first.y),
                                 std::abs(last.z - first.z) / std::max(std::abs(first.tan_lambda), 1.F));
      const bool is_stiff = !track.pt_measured || first.pt() >= settings_.min_pt;
      if (is_stiff && track.quality != Quality::duplicate && track.ndf > 0 &&
          std::abs(curvature_constant * geometry.bz * first.q_over_pt) * arc < aligning::largest_turn)
        selected.push_back(i);
    }
    const std::size_t room =
        settings_.most_tracks * samples_[sample].hits.size() / std::max<std::size_t>(all_hits_, 1) + 1;
    std::ranges::stable_sort(selected, {}, [&](int i) { return std::abs(result.tracks[i].at_beam.q_over_pt); });
    selected.resize(std::min(selected.size(), room));
    std::ranges::sort(selected);
    return selected;
  }

  void run_round() {
    AlignmentTracks tracks;
    std::vector<double> vertex_z;
    for (std::size_t sample = 0; sample < samples_.size(); ++sample) {
      const Geometry geometry = trial_geometry(sample);
      const Result result = find_tracks(sample, geometry, settings_.tracker);
      const bool has_beam = !is_telescope_ && has_collisions(result);
      tracks.begin(result);
      linearise(space_, geometry, settings_.tracker.fit, hits_[sample], result, select_tracks(sample, geometry, result),
                [&](LinearTrack& linear) {
                  const Track& track = result.tracks[linear.index];
                  const bool has_vertex = track.vertex >= 0 && has_beam;
                  tracks.add(std::move(linear.chi2), track, has_vertex ? &result.vertices[track.vertex] : nullptr,
                             geometry.beam);
                });
      for (const Vertex& vertex : result.vertices) {
        if (vertex.contributors >= fewest_vertex_tracks && has_beam) vertex_z.push_back(vertex.z);
      }
    }
    const float width = std::max(std::hypot(report_.calibration.beam.sigma_xy, added_error_), finest_resolution);
    const double step = aligner_.improve(tracks, width, added_error_ == 0);
    report_.rounds.push_back({.added_error = added_error_,
                              .tracks = std::ssize(tracks.chi2s),
                              .vertices = std::ssize(vertex_z),
                              .chi2 = tracks.chi2s.empty() ? 0 : median_of(tracks.chi2s),
                              .step = step});
    for (int i = 0; i < std::ssize(given_->modules); ++i)
      report_.calibration.modules[i].alignment = aligner_.alignment_of(i);
    update_beam(measure_length(vertex_z));

    report_.converged = added_error_ == 0 && step < aligning::settled_step;
    added_error_ = std::clamp(static_cast<float>(aligning::unsettled_share * aligner_.typical_last_move()),
                              aligning::fastest_shrinking * added_error_, aligning::slowest_shrinking * added_error_);
    if (added_error_ < resolution()) added_error_ = 0;
  }

  void update_beam(const BeamLength& length) {
    const Beam& given = given_->beam;
    Beam &beam = report_.calibration.beam, &error = report_.beam_error;
    beam = aligner_.beam_about(length.centre.or_else(given.z));
    beam.sigma_z = length.sigma.or_else(given.sigma_z);
    beam.sigma_xy = aligner_.beam_width().or_else(given.sigma_xy);
    // With errors that are too wide, every beam looks narrow.
    if (added_error_ > 0) beam.sigma_xy = std::max(beam.sigma_xy, given.sigma_xy);
    error = aligner_.beam_error_about(beam.z);
    error.z = static_cast<float>(length.centre.error);
    error.sigma_z = static_cast<float>(length.sigma.error);
    error.sigma_xy = static_cast<float>(aligner_.beam_width().error);
  }

  void refine_times(const Health& health) {
    constexpr double reach = 0.25;  // of a frame; more than the rough offsets are off by
    if (health.frames.empty()) return;
    const int reference = match_frames(*given_, health, 0).reference;
    Geometry geometry = trial_geometry(largest_);
    for (Layer& layer : geometry.layers) layer.time_error += reach * layer.frame_length;
    const FrameLags lags{geometry, hits_[largest_], find_tracks(largest_, geometry, settings_.tracker), reference};
    std::vector<LayerCalibration>& layers = report_.calibration.layers;
    for (int i = 0; i < std::ssize(layers); ++i)
      layers[i].time_shift += lags.shift_of(i, geometry.layers[i].frame_length, layers[i].time_shift != 0);
    blame_reference(geometry, health, reference, layers);
  }

  /// The residuals before and after, and what the weak modes do to the tracks.
  void judge_result() {
    constexpr int sampled_tracks = 300;  // their errors differ little
    const std::int64_t stride = report_.rounds.back().tracks / sampled_tracks + 1;
    LayerResiduals before{given_->layers.size()}, after{given_->layers.size()};
    std::array<std::vector<double>, 5> weak_variances;
    std::int64_t seen = 0;
    for (std::size_t sample = 0; sample < samples_.size(); ++sample) {
      const Geometry geometry = calibrated(samples_[sample].geometry, report_.calibration);
      const Result result = reconstruct_(geometry, settings_.tracker, samples_[sample].hits);
      if (samples_.size() > 1) warn_of_misfit(sample, geometry, result);
      const std::vector<int> selected = select_tracks(sample, geometry, result);
      linearise(space_, samples_[sample].geometry, settings_.tracker.fit, hits_[sample], result, selected,
                [&](LinearTrack& track) { before.add(track.chi2); });
      linearise(space_, geometry, settings_.tracker.fit, hits_[sample], result, selected, [&](LinearTrack& track) {
        after.add(track.chi2);
        if (seen++ % stride != 0 || !aligner_.has_moved_modules() || is_telescope_) return;
        const Vector5<double> own = aligner_.weak_variances(track);
        for (int i = 0; i < 5 && own.allFinite(); ++i) weak_variances[i].push_back(own[i]);
      });
    }
    report_.residuals = compare(before, after);
    for (int i = 0; i < 5 && !weak_variances[i].empty(); ++i)
      report_.calibration.track_errors[i] = static_cast<float>(std::sqrt(median_of(weak_variances[i])));
  }

  /// One calibration cannot serve samples whose beams or time offsets differ.
  void warn_of_misfit(std::size_t sample, const Geometry& geometry, const Result& result) {
    const char* const cure = "; calibrate it on its own";
    if (const double miss = beam_miss_of(result, geometry.beam, given_->beam.sigma_xy); miss > 0) {
      report_.warnings.push_back(
          sentence("the collisions of sample %.0f lie %.2g mm from the common beam", sample + 1, miss) + cure);
    }
    for (int layer = 0; layer < std::ssize(geometry.layers); ++layer) {
      const double shift = match_frames(geometry, result.health, layer).shift;
      if (shift == 0) continue;
      report_.warnings.push_back(
          sentence("layer %.0f of sample %.0f is left with a time offset of %.0f ns", layer, sample + 1, shift) + cure);
      break;
    }
  }

  void warn() {
    constexpr double poor_chi2 = 2;  // as a median; it is near 0.9 for a detector that is well described
    const CalibrationRound& last = report_.rounds.back();
    std::vector<std::string>& warnings = report_.warnings;
    const bool names_modules = std::ranges::any_of(samples_, [](const CalibrationSample& sample) {
      return sample.hits.empty() || std::ranges::any_of(sample.hits, [](const Hit& hit) { return hit.module >= 0; });
    });
    const std::string cure = "; give more collisions, or a larger uncertainty if the detector is far from its drawing";
    if (!given_->modules.empty() && !names_modules) {
      warnings.emplace_back("no hit names its module, so the modules stay as drawn; give the hits a module_id");
    } else if (!given_->modules.empty() && last.tracks < aligning::fewest_tracks) {
      warnings.push_back(
          sentence("too few tracks to align: there are %.0f, and it takes %.0f, so the modules stay as drawn",
                   last.tracks, aligning::fewest_tracks) +
          cure);
    }
    const auto unfitted = std::ranges::count(report_.groups, false, &Placement::fitted);
    if (unfitted > 0)
      warnings.push_back(
          sentence("too few tracks for %.0f of %.0f groups: with under %.0f hits, they only move with their layer; "
                   "give more collisions",
                   unfitted, report_.groups.size(), aligning::fewest_hits));
    if (!is_telescope_ && aligner_.hits_of_beam() < aligning::fewest_hits)
      warnings.push_back(
          sentence("too few tracks to place the beam: %.0f come from vertices, and it takes %.0f, so it stays as given",
                   aligner_.hits_of_beam(), aligning::fewest_hits) +
          cure);
    if (!report_.converged)
      warnings.push_back(sentence("the calibration has not converged: round %.0f still moved it by %.2g errors",
                                  report_.rounds.size(), last.step) +
                         cure);
    if (last.chi2 > poor_chi2 && given_->bz != 0)
      warnings.push_back(
          sentence("the tracks still fit poorly, with a median chi2 of %.2g for each degree of freedom; check the "
                   "field, the material and the resolutions, or raise the uncertainty",
                   last.chi2));
  }

  Space space_;
  std::span<const CalibrationSample> samples_;
  CalibrationSettings settings_;
  Reconstruct reconstruct_;
  const Geometry* given_;  ///< of the first sample
  std::size_t largest_;    ///< the sample with the most hits, in which the beam and the frames are searched
  bool is_telescope_;      ///< its beam is no line of vertices
  Aligner aligner_;
  CalibrationReport report_;
  float added_error_;  ///< mm
  std::vector<HitsById> hits_;
  std::size_t all_hits_ = 0;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

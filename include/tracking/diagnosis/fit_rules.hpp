#pragma once

#include <tracking/diagnosis/evidence.hpp>

/// What the fits say of the resolutions, the material, the field and the alignment.
namespace trellis::detail {

/// The component along z at the map's node that is nearest to the beam's centre.
inline double central_field(const FieldMap& map, const Beam& beam) {
  const std::array<float, 3> centre{map.cylindrical ? 0 : beam.x, beam.y, beam.z};
  std::size_t node = 0;
  for (int i = 0; i < 3; ++i) {
    const Axis& axis = map.axes[i];
    const float part = axis.count == 1 ? 0 : std::clamp((centre[i] - axis.low) / (axis.high - axis.low), 0.F, 1.F);
    node = node * axis.count + std::lround(part * static_cast<float>(axis.count - 1));
  }
  return map.tesla[node][2];
}

inline std::string map_against_bz_of(const Geometry& geometry) {
  constexpr double tolerance = 1.5;  // a factor; bz may be a mean over a field that falls off
  if (geometry.field_map.tesla.empty()) return {};
  const double mapped = central_field(geometry.field_map, geometry.beam), ratio = mapped / geometry.bz;
  if (1 / tolerance < ratio && ratio < tolerance) return {};
  return sentence("the field map has %g T at the centre, but bz is %g; give both in tesla, with the same sign", mapped,
                  geometry.bz);
}

inline std::string map_against_bz(const Evidence& run) { return map_against_bz_of(run.geometry); }

/// Misplaced sensors shift all residuals of a region one way. Errors that are too small only widen them.
inline std::string misalignment(const Evidence& run) {
  constexpr std::int64_t fewest_hits = 6;  // of a region
  constexpr double least_shift = 0.45;     // errors, as a mean square over all hits
  constexpr double least_significance = 8;
  double hits = 0, power = 0, noise_variance = 0, worst = 0, worst_residual = 0;
  int worst_layer = 0;
  for (int layer = 0; layer < std::ssize(run.health.layers); ++layer) {
    for (const RegionHealth& region : run.health.layers[layer].regions) {
      for (const Parameter axis : {across, height}) {
        const auto& pulls = region.pulls[axis];
        if (pulls.count < fewest_hits) continue;
        const auto count = static_cast<double>(pulls.count);
        const double noise = std::pow(pulls.width(), 2) * count / (count - 1), own = count * std::pow(pulls.mean(), 2);
        hits += count;
        power += own - noise;
        noise_variance += 2 * noise * noise;
        if (own <= worst) continue;
        worst = own;
        worst_layer = layer;
        worst_residual = std::abs(region.residuals[axis].mean());
      }
    }
  }
  if (power <= hits * least_shift * least_shift || power <= least_significance * std::sqrt(noise_variance)) return {};
  const char* const cure =
      run.geometry.modules.empty() ? "correct their positions" : "align them with `trellis calibrate`";
  return sentence(
             "the sensors are misaligned: hits lie to one side of their tracks, by %.2g errors on average, and by "
             "%.2g mm in a part of layer %.0f; ",
             std::sqrt(power / hits), worst_residual, worst_layer) +
         cure + ", or set alignment_error";
}

/// The chi2 of all tracks, of the softer and of the stiffer ones, each over what it should be. Resolutions count most
/// for stiff tracks, and scattering for soft ones.
struct Chi2Trend {
  static constexpr double too_high = 1.5, too_low = 0.45;  // medians
  static constexpr double trend = 1.3;                     // between the two ends

  TrackHealth::Chi2Histogram all, soft, stiff;

  /// Each end takes whole bins of pT until it has a share of the tracks.
  explicit Chi2Trend(const TrackHealth& tracks) : all{tally::sum_of(tracks.chi2)} {
    constexpr std::int64_t parts = 8;
    for (auto bin = tracks.chi2.begin(); parts * soft.total() < all.total(); ++bin) soft += *bin;
    for (auto bin = tracks.chi2.rbegin(); parts * stiff.total() < all.total(); ++bin) stiff += *bin;
  }

  /// Whether a median lies beyond a factor, by three of its errors.
  static bool is_beyond(const TrackHealth::Chi2Histogram& chi2, double factor) {
    constexpr double spread = 1.2;  // of the log of the median of one track
    const double excess = std::log(chi2.median() / factor) * (factor > 1 ? 1 : -1);
    return excess * std::sqrt(static_cast<double>(chi2.total())) > 3 * spread;
  }

  [[nodiscard]] bool is_high() const { return is_beyond(all, too_high) || is_beyond(stiff, too_high * trend); }
  [[nodiscard]] bool is_low() const { return is_beyond(all, too_low); }
  [[nodiscard]] std::string figures() const {
    return sentence("soft tracks have %.2g times the chi2 that they should, and stiff ones %.2g", soft.median(),
                    stiff.median());
  }
};

/// In a field that is given as 0, only stiff tracks are found, and their bending shows as chi2.
inline std::string missing_field(const Evidence& run) {
  constexpr double far_too_high = 5;  // soft particles alone raise the median less
  const Chi2Trend chi2{run.health.tracks};
  if (run.geometry.bz != 0 || !Chi2Trend::is_beyond(chi2.all, far_too_high)) return {};
  return sentence(
      "the field is likely missing: with bz = 0 tracks have %.2g times the chi2 that they should; give bz in tesla, or "
      "lower fit.nominal_pt",
      chi2.all.median());
}

/// A wrong field looks like wrong material, but it also gives a spectrum that no collision has.
inline std::string field_strength(const Evidence& run) {
  constexpr double softest = 0.2, stiffest = 1.1;  // GeV; the median pT of collisions lies well between these
  const Chi2Trend chi2{run.health.tracks};
  const double pt = run.health.tracks.pt().median();
  const bool is_strong = chi2.is_high() && pt > stiffest, is_weak = chi2.is_low() && pt < softest;
  if (run.geometry.bz == 0 || !(is_strong || is_weak)) return {};
  return std::string{"the field is likely too "} + (is_strong ? "strong" : "weak") +
         sentence(": with bz = %g T the median pT is %.2g GeV, ", run.geometry.bz, pt) + chi2.figures() +
         "; give bz in tesla";
}

inline std::string errors_too_large(const Evidence& run) {
  const Chi2Trend chi2{run.health.tracks};
  // Without a field, a low chi2 is as likely a stiff particle.
  if (run.geometry.bz == 0 || !chi2.is_low()) return {};
  if (chi2.soft.median() > Chi2Trend::trend * chi2.stiff.median())
    return "the resolutions are too large: " + chi2.figures() + "; lower sigma_u and sigma_v, in mm";
  return "the material is too thick: " + chi2.figures() + "; lower x_over_x0, which is a fraction and no percentage";
}

inline std::string errors_too_small(const Evidence& run) {
  const Chi2Trend chi2{run.health.tracks};
  // Without a field, a high chi2 is as likely a soft particle.
  if (run.geometry.bz == 0 || !chi2.is_high()) return {};
  if (!(chi2.stiff.median() > Chi2Trend::trend * chi2.soft.median()))
    return "the material is too thin: " + chi2.figures() + "; raise x_over_x0, or add the passive material";
  const std::string cure = "raise sigma_u and sigma_v, in mm, or alignment_error";
  if (run.geometry.modules.empty()) return "the resolutions are too small: " + chi2.figures() + "; " + cure;
  // It takes thousands of tracks for `misalignment` to see the shift of a stave.
  return "the modules are misplaced, or the resolutions are too small: " + chi2.figures() +
         "; align them with `trellis calibrate`, or " + cure;
}

/// With errors of millimetres no track stands out, and so there is no chi2 to judge by.
inline std::string coarse_resolutions(const Evidence& run) {
  constexpr double coarsest = 0.5;  // mm; silicon is ten times better
  constexpr double least_used = 0.3;
  const double used = run.health.all_layers().used_share(), resolution = best_resolution(run.geometry);
  if (!(resolution > coarsest && (used < least_used || Chi2Trend::is_beyond(Chi2Trend{run.health.tracks}.all, 0.5))))
    return {};
  return sentence(
      "the resolutions are too large: the best layer has %g mm, and %.0f%% of the hits are on tracks; give "
      "sigma_u and sigma_v in mm",
      resolution, 100 * used);
}

}  // namespace trellis::detail

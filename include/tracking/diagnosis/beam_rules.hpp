#pragma once

#include <numbers>
#include <span>
#include <tracking/diagnosis/evidence.hpp>

namespace trellis {

/// Where tracks come from, about the beam as it is given.
struct BeamOffset {
  double x = 0, y = 0, error = HUGE_VAL;  ///< mm

  [[nodiscard]] double distance() const { return std::hypot(x, y); }
};

/// Fits d0 = y cos(phi) - x sin(phi) to the median of each sector.
inline BeamOffset beam_offset(std::span<const TrackHealth::D0Histogram> sectors) {
  constexpr std::int64_t fewest_tracks = 5;  // of a sector
  constexpr double median_error = 1.25;      // over that of a mean
  constexpr double half_sector = std::numbers::pi / TrackHealth::sectors;
  const double mean_cosine = std::sin(half_sector) / half_sector;
  double xx = 0, xy = 0, yy = 0, x = 0, y = 0, widths = 0, tracks = 0;
  for (std::size_t i = 0; i < sectors.size(); ++i) {
    const TrackHealth::D0Histogram& d0 = sectors[i];
    if (d0.total() < fewest_tracks) continue;
    const auto count = static_cast<double>(d0.total());
    const double phi = (2 * static_cast<double>(i) + 1) * half_sector - std::numbers::pi;
    const double left_x = -mean_cosine * std::sin(phi), left_y = mean_cosine * std::cos(phi);
    xx += count * left_x * left_x;
    xy += count * left_x * left_y;
    yy += count * left_y * left_y;
    x += count * left_x * d0.median();
    y += count * left_y * d0.median();
    widths += count * (d0.quantile(0.75) - d0.quantile(0.25)) / 1.35;  // as a standard deviation
    tracks += count;
  }
  const double determinant = xx * yy - xy * xy;
  if (determinant <= 1) return {};
  return {.x = (yy * x - xy * y) / determinant,
          .y = (xx * y - xy * x) / determinant,
          .error = median_error * widths / tracks * std::sqrt((xx + yy) / determinant)};
}

namespace detail {

/// Whether an offset is beyond doubt, and beyond what the search allows for.
inline bool is_far(const BeamOffset& offset, const Geometry& geometry) {
  constexpr double errors = 5, widths = 4.5, resolutions = 4;
  constexpr double finest = 0.03;  // mm; two bins of d0
  return offset.distance() > std::max({std::hypot(errors * offset.error, widths * geometry.beam.sigma_xy),
                                       resolutions * best_resolution(geometry), finest});
}

/// Not so for cosmics.
inline bool expects_primaries(const Settings& settings) {
  constexpr float largest_displacement = 1;  // mm
  return std::ranges::any_of(settings.passes,
                             [](const Pass& pass) { return pass.displacement < largest_displacement; });
}

/// Planes without a field may be a telescope, whose beam the tracker widens. The pulls of d0 are then against that
/// width.
inline bool shows_beam_width(const Evidence& run) {
  constexpr std::int64_t fewest_tracks = 100;
  const bool may_be_telescope = run.geometry.bz == 0 && count_layers(run.geometry).barrels == 0;
  return expects_primaries(run.settings) && !may_be_telescope && run.health.tracks.d0_pulls.total() >= fewest_tracks;
}

inline std::string beam_place(const Evidence& run) {
  if (!expects_primaries(run.settings)) return {};
  const Beam& beam = run.geometry.beam;
  const std::span<const TrackHealth::D0Histogram> sectors{run.health.tracks.d0};
  const BeamOffset below = beam_offset(sectors.first(TrackHealth::sectors)),
                   above = beam_offset(sectors.last(TrackHealth::sectors));
  const BeamOffset all = beam_offset(run.health.tracks.d0_by_phi()),
                   tilt{above.x - below.x, above.y - below.y, std::hypot(above.error, below.error)};
  if (is_far(tilt, run.geometry) && tilt.distance() > 2 * all.distance()) {
    return sentence(
        "the beam is tilted: tracks from below its centre in z come from (%.2f, %.2f) mm about it, and those "
        "from above from (%.2f, %.2f); correct beam.slope_x and beam.slope_y",
        below.x, below.y, above.x, above.y);
  }
  if (!is_far(all, run.geometry)) return {};
  return sentence(
      "the tracks come from (%.2f, %.2f) mm, but the beam is given at (%g, %g); correct `beam`, or set "
      "input.estimate_beam",
      beam.x + all.x, beam.y + all.y, beam.x, beam.y);
}

inline std::string beam_length(const Evidence& run) {
  constexpr std::int64_t fewest_tracks = 20;  // fakes and decays make vertices of a few
  constexpr double least_share = 0.02;
  const VertexHealth& vertices = run.health.vertices;
  const double share = tally::ratio(static_cast<double>(vertices.beyond), static_cast<double>(vertices.z.count));
  if (!expects_primaries(run.settings) || vertices.beyond < fewest_tracks || share < least_share) return {};
  const Beam& beam = run.geometry.beam;
  return sentence(
      "%.0f%% of the tracks come from beyond the luminous region: the vertices found lie at z = %.1f +- %.1f "
      "mm, but beam.z is %g and beam.sigma_z is %g; correct those, in mm",
      100 * share, vertices.z.mean(), vertices.z.width(), beam.z, beam.sigma_z);
}

/// Such a beam hides how well the tracks point, and lets in fakes.
inline std::string beam_too_wide(const Evidence& run) {
  constexpr double least_median = 0.1;  // errors; it is 0.67 for primaries
  const auto& pulls = run.health.tracks.d0_pulls;
  if (!shows_beam_width(run) || pulls.median() > least_median) return {};
  return sentence(
      "half of the tracks pass the beam within %.2g times their error; beam.sigma_xy is %g mm, and should be smaller",
      pulls.median(), run.geometry.beam.sigma_xy);
}

/// This holds only if nothing else explains the tracks' impact parameters.
inline std::string beam_too_narrow(const Evidence& run) {
  constexpr double largest_median = 2.5;  // errors; it is 0.67 for primaries alone
  const auto& pulls = run.health.tracks.d0_pulls;
  if (!shows_beam_width(run) || pulls.median() < largest_median) return {};
  return sentence(
      "half of the tracks miss the beam by over %.1f times their error, in no one direction; beam.sigma_xy "
      "is %g mm, and should be larger",
      pulls.median(), run.geometry.beam.sigma_xy);
}

}  // namespace detail
}  // namespace trellis

#pragma once

#include <optional>
#include <span>
#include <tracking/fitting/smoother.hpp>
#include <tracking/hit.hpp>
#include <tracking/refit.hpp>
#include <tracking/settings.hpp>

namespace trellis::inline TRELLIS_TARGET {

/// The tracker's Kalman fit for hits that the caller chooses, with a smoother, on the host. It keeps every hit.
class Refitter {
 public:
  /// It reads only FitSettings::material, FitSettings::mass and FitSettings::nominal_pt.
  explicit Refitter(const Geometry& geometry, const FitSettings& settings = {})
      : detector_{geometry, settings, detail::HostDetector::Use::fit} {}

  /// `hits` go from the inside out. Gives nothing if the fit is unstable; throws std::invalid_argument for fewer than 3
  /// hits or more than 128, or for an unknown layer or module.
  [[nodiscard]] std::optional<Refit> fit(std::span<const Hit> hits) const { return refit(detector_, hits); }

  /// A track that is fitted again with a mass, to these hits. It keeps its time, its vertex and its quality.
  [[nodiscard]] std::optional<Track> fit(Track track, std::span<const Hit> hits, float mass) const {
    const std::optional<Refit> fitted = refit(detector_.with_mass(mass), hits);
    if (!fitted) return std::nullopt;
    track.at_beam = fitted->at_beam;
    track.outermost = fitted->outermost;
    track.d0 = fitted->d0;
    track.chi2 = fitted->chi2;
    track.ndf = fitted->ndf;
    track.mass = mass;
    track.layers = 0;
    for (const Hit& hit : hits) track.layers |= layer_bit(hit.layer);
    return track;
  }

 private:
  detail::HostDetector detector_;
};

}  // namespace trellis::inline TRELLIS_TARGET

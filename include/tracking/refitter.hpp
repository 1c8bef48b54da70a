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
  /// Of the settings, the material, the mass and the nominal pT count.
  explicit Refitter(const Geometry& geometry, const FitSettings& settings = {})
      : detector_{geometry, settings, detail::HostDetector::Use::fit} {}

  /// `hits` go from the inside out. Gives nothing if the fit is unstable; throws std::invalid_argument for fewer than 3
  /// hits or more than 128, or for an unknown layer or module.
  [[nodiscard]] std::optional<Refit> fit(std::span<const Hit> hits) const { return refit(detector_, hits); }

 private:
  detail::HostDetector detector_;
};

}  // namespace trellis::inline TRELLIS_TARGET

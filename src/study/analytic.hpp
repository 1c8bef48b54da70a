#pragma once

#include <simulate/ideal_tracks.hpp>
#include <study/study.hpp>

/// The figures of a study that come from ideal tracks.
namespace trellis::study {

inline constexpr double stiff_pt = 100;  ///< GeV; bends by 6 mm over a metre in 4 T

/// Stiff tracks in narrow bins over all eta.
struct Survey {
  std::vector<Fan> fans;
  std::vector<std::vector<IdealTrack>> tracks;
};

Survey survey(const Geometry& geometry, const SimulationSettings& settings);

/// The share of tracks on so many layers or more.
double acceptance_of(std::span<const IdealTrack> tracks, int min_layers);

/// That, and the mean numbers of layers, hits and radiation lengths.
Figures acceptance_figures(std::span<const IdealTrack> tracks, int min_layers);

/// The acceptance, and the resolutions that the tracks' covariances give them as a whole.
Figures kalman_figures(std::span<const IdealTrack> tracks, int min_layers);

}  // namespace trellis::study

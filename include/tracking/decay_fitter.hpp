#pragma once

#include <optional>
#include <span>
#include <tracking/analysis/decay_fit.hpp>
#include <tracking/analysis/distances.hpp>
#include <tracking/analysis/first_hit_state.hpp>
#include <tracking/decay.hpp>
#include <tracking/detector/host_detector.hpp>

namespace trellis::inline TRELLIS_TARGET {

/// Fits decay vertices, and measures distances to vertices, through a detector's field and material, on the host.
/// Threads may share one. Manual: docs/analysis.md.
class DecayFitter {
 public:
  static constexpr int max_daughters = 1000;  ///< far beyond any decay
  static constexpr int max_charge = 100;      ///< beyond any nucleus that leaves a collision

  /// `geometry` and `settings` are those of the tracker.
  explicit DecayFitter(const Geometry& geometry, const FitSettings& settings = {}) : detector_{geometry, settings} {}

  /// A track at its first hit, as a particle of a mass and of so many charges. Throws std::invalid_argument if either
  /// is impossible.
  [[nodiscard]] ParticleState particle(const Track& track, float mass, int charges = 1) const {
    detail::require_mass(mass);
    if (charges < 1 || charges > max_charge) throw std::invalid_argument("a track can have 1 to 100 charges");
    return with_mass(*detector_, track, state_at_first_hit(*detector_, track), mass, charges);
  }

  /// The common vertex of some particles, and their parent. Gives nothing if the fit does not settle within the
  /// detector's radius; a poor fit has a large chi2. Throws std::invalid_argument for fewer than two, or more than
  /// `max_daughters`.
  [[nodiscard]] std::optional<DecayFit> fit(std::span<const ParticleState> daughters) const {
    if (daughters.size() < 2 || daughters.size() > max_daughters)
      throw std::invalid_argument("a decay needs 2 to 1000 daughters");
    DecayFit decay;
    decay.daughters.resize(daughters.size());
    if (!fit_decay(*detector_, daughters.data(), static_cast<int>(daughters.size()), decay, decay.daughters.data()))
      return std::nullopt;
    return decay;
  }
  /// As the other `fit`, for a list in braces.
  [[nodiscard]] std::optional<DecayFit> fit(std::initializer_list<ParticleState> daughters) const {
    return fit(std::span{daughters});
  }

  /// How far a particle misses a vertex.
  /// If the particle has helped to fit the vertex, a VertexRefitter can take it out first.
  [[nodiscard]] VertexDistance distance(const ParticleState& particle, const Vertex& vertex) const {
    return distance_between(*detector_, particle, vertex);
  }

  /// How far a decay lies from the vertex that made its parent, and how well the parent points back to that.
  [[nodiscard]] DecayLength decay_length(const DecayVertex& decay, const Vertex& origin) const {
    return decay_length_of(*detector_, decay, origin);
  }

 private:
  detail::HostDetector detector_;
};

/// A fitted parent with its known mass, which corrects its momentum and narrows its errors.
[[nodiscard]] inline ParticleState constrain_mass(const ParticleState& parent, float mass) {
  detail::require_mass(mass);
  const auto& with_mass = parent.mass_covariance;
  const float weight = with_mass.back() > 0 ? 1 / with_mass.back() : 0, pull = weight * (mass - parent.mass);
  detail::KalmanState<float> state = detail::kalman_state_of(parent.state, {});
  state.helix.correct(pull * with_mass[across], pull * with_mass[height], pull * with_mass[azimuth],
                      pull * with_mass[dip], pull * with_mass[inverse_pt]);
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 5; ++j) state.covariance(i, j) -= with_mass[i] * weight * with_mass[j];
  }
  return {.state = detail::track_state_of(state, {}), .charge = parent.charge, .mass = mass};
}

}  // namespace trellis::inline TRELLIS_TARGET

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <tracking/result.hpp>
#include <vector>

/// What a DecayFitter takes and gives. Manual: docs/analysis.md.
namespace trellis {

/// A track with a mass, or the parent of a decay.
struct ParticleState {
  TrackState state;  ///< its `q_over_pt` is 1 / pT if the particle is neutral
  int charge = 0;
  float mass = 0;                          ///< GeV
  std::array<float, 6> mass_covariance{};  ///< with each Parameter, then with itself; 0 for a mass that was chosen

  [[nodiscard]] float pt() const { return static_cast<float>(std::max(std::abs(charge), 1)) * state.pt(); }
  [[nodiscard]] std::array<float, 3> momentum() const {
    return {pt() * std::cos(state.phi), pt() * std::sin(state.phi), pt() * state.tan_lambda};
  }
  [[nodiscard]] float sigma_mass() const { return std::sqrt(mass_covariance.back()); }
};

/// A fitted decay: where it happened, and the particle that decayed.
struct DecayVertex {
  Vertex vertex;  ///< the position, its covariance and the chi2; the contributors are the daughters
  int ndf = 0;
  ParticleState parent;  ///< at the vertex; it can be a daughter in another fit
};

/// What DecayFitter::fit returns: a decay with its daughters.
struct DecayFit : DecayVertex {
  std::vector<ParticleState> daughters;  ///< at the vertex, refitted to come from it, in the order given
};

/// How a particle misses a vertex. The errors include the vertex's, which is taken to be fitted without the particle.
struct VertexDistance {
  float d0 = 0, dz = 0;  ///< mm, at the closest approach in the transverse plane; signed as Track::d0 and z0
  float sigma_d0 = 0, sigma_dz = 0;
  float distance = 0, sigma_distance = 0;  ///< mm, at the closest approach in space
  float chi2 = 0;                          ///< of two degrees of freedom
};

/// The way of a parent from the vertex that made it to its decay.
struct DecayLength {
  float length = 0, sigma_length = 0;  ///< mm, along its momentum; negative if it decays behind that vertex
  float pointing_angle = 0;            ///< rad, between its momentum and the line through both vertices
};

}  // namespace trellis

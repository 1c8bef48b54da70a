#pragma once

#include <cstdint>
#include <tracking/decay.hpp>
#include <tracking/describe.hpp>
#include <vector>

/// What a V0Finder takes and gives. Manual: docs/analysis.md#the-v0-finder.
namespace trellis {

inline constexpr float k0s_mass = 0.497611F, lambda_mass = 1.115683F;  // GeV
inline constexpr int k0s_pdg = 310, lambda_pdg = 3122;

/// The cuts of a V0Finder. They are loose, and leave the last word to the analysis.
struct V0Settings {
  float min_daughter_chi2 = 9;   ///< a track that misses any primary vertex by less is no daughter
  float max_chi2 = 12;           ///< largest chi2 of the decay vertex, which has one degree of freedom
  float min_length_sigmas = 4;   ///< shortest decay length, in standard deviations
  float max_pointing_chi2 = 25;  ///< largest chi2 by which the parent misses its primary vertex
  float mass_window = 0.1F;      ///< GeV; largest distance from the parent's known mass
  int max_partners = 10000;      ///< most daughters that one is paired with
};

template <class Visit>
void describe(V0Settings& v0s, Visit&& visit) {
  const auto set = [&](auto& value, Description description) { visit(description, value); };
  set(v0s.min_daughter_chi2,
      {"min_daughter_chi2", "", "A track that misses any primary vertex by less is no daughter.", 0, 1e9});
  set(v0s.max_chi2, {"max_chi2", "", "Largest chi2 of the decay vertex, of one degree of freedom.", 0, 100});
  set(v0s.min_length_sigmas, {"min_length_sigmas", "", "Shortest decay length, in standard deviations.", -1e9, 1e9});
  set(v0s.max_pointing_chi2,
      {"max_pointing_chi2", "", "Largest chi2 by which the parent misses its primary vertex.", 0, 1e9});
  set(v0s.mass_window, {"mass_window", "GeV", "Largest distance from the parent's known mass.", 0, 100});
  set(v0s.max_partners,
      {"max_partners", "tracks", "A daughter with more later ones at its time is not paired with them.", 1, 1e6});
}

/// A K0s, Lambda or anti-Lambda candidate. A pair of tracks gives one for each of them that it may be.
struct V0 : DecayVertex {
  std::int32_t pdg = 0;                     ///< k0s_pdg, lambda_pdg or -lambda_pdg
  std::int32_t positive = 0, negative = 0;  ///< indices in Result::tracks
  std::int32_t primary_vertex = -1;         ///< index in Result::vertices; -1 for the beam line, at a time without one
  DecayLength flight;                       ///< from the primary vertex
  float pointing_chi2 = 0;  ///< by which the parent misses the primary vertex, of two degrees of freedom
  TrackState positive_state, negative_state;  ///< at the vertex, refitted
};

/// What V0Finder::run returns.
struct V0List {
  std::vector<V0> v0s;              ///< in the order of their earlier track
  std::int64_t crowded_tracks = 0;  ///< that V0Settings::max_partners kept from being paired
};

}  // namespace trellis

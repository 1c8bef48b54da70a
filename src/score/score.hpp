#pragma once

#include <io/sample_truth.hpp>
#include <score/figures.hpp>
#include <score/matching.hpp>
#include <string_view>
#include <utility>

namespace trellis {

/// Which particles and tracks count.
struct ScoreRange {
  std::optional<double> min_pt{};   ///< 0.15 GeV unless given; 0.3 with disks
  std::optional<double> max_eta{};  ///< 1 unless given; 2.5 with disks
  std::optional<double> min_eta{};  ///< -max_eta unless given
  int min_layers = min_findable_layers;
};

ScoreRange with_defaults(const ScoreRange& range, const Geometry& geometry);

/// Whether the field is strong enough to measure pT.
bool has_field(const Geometry& geometry);

/// docs/simulation.md defines each figure.
struct Score {
  double min_pt = 0, min_eta = 0, max_eta = 0;
  int min_layers = 0;
  std::int64_t hits = 0, tracks = 0, findable = 0;
  double acceptance = unmeasured, efficiency = unmeasured, perfect = unmeasured, soft = unmeasured,
         secondary = unmeasured;
  double fake = unmeasured, impure = unmeasured, duplicate = unmeasured, stray = unmeasured;
  double res_pt = unmeasured, res_eta = unmeasured, res_phi = unmeasured, res_d0 = unmeasured, res_z0 = unmeasured;
  double pull_qopt = unmeasured, pull_d0 = unmeasured, pull_z0 = unmeasured;
  double overlap = unmeasured, bias_pt = unmeasured, chi2 = unmeasured;
  bool has_vertices = false;
  double vertex_efficiency = unmeasured, vertex_fake = unmeasured;
  double vertex_res_xy = unmeasured, vertex_res_z = unmeasured;
  std::vector<Figures> by_pt{}, by_eta{};  ///< each bin's edges, and the figures of its Tally

  /// By name, for printing.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::int64_t>> counts() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, double>> figures() const;
};

Score score(const LabelledSample& sample, const Reconstruction& found, const ScoreRange& range = {});

inline Score score(const LabelledSample& sample, const Result& result, const ScoreRange& range = {}) {
  return score(sample, to_reconstruction(result), range);
}

/// A particle's parameters at its closest approach to the beam line, taking its path from its origin as straight.
/// A tilted beam is taken where it passes the z of that origin.
struct TrueParameters {
  double pt = 0, eta = 0, phi = 0, d0 = 0, z0 = 0;
};

TrueParameters true_parameters(const TrueParticle& particle, const Beam& beam);

}  // namespace trellis

#pragma once

#include <io/sample_truth.hpp>
#include <io/scoring.hpp>
#include <score/matching.hpp>

namespace trellis {

ScoreRange with_defaults(const ScoreRange& range, const Geometry& geometry);

/// Whether the field is strong enough to measure pT.
bool has_field(const Geometry& geometry);

/// For the tracks of any tracker.
Score score(const LabelledSample& sample, const Reconstruction& found, const ScoreRange& range = {});

/// A particle's parameters at its closest approach to the beam line, taking its path from its origin as straight.
/// A tilted beam is taken where it passes the z of that origin.
struct TrueParameters {
  double pt = 0, eta = 0, phi = 0, d0 = 0, z0 = 0;
};

TrueParameters true_parameters(const TrueParticle& particle, const Beam& beam);

}  // namespace trellis

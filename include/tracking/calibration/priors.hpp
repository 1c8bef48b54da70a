#pragma once

#include <array>
#include <tracking/calibration/global_fit.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// How far bodies are expected to be out of place, in mm: for each level, layer and parameter. They are learned from
/// the bodies that tracks measure well, and then hold the rest. Derivation: docs/calibration.md#priors.
class Priors {
 public:
  /// Both are in mm; `resolution` is that of the best layer.
  Priors(int layers, double uncertainty, double resolution) : resolution_{resolution} {
    for (int level = 0; level < levels; ++level)
      spreads_[level].setConstant(6, layers, aligning::first_spread[level] * uncertainty);
  }

  [[nodiscard]] Vector6 of(const RigidBody& body) const {
    Vector6 spread = spreads_[body.level].col(body.layer);
    if (body.level == beam_level) spread[2] = spread[5] = 0;  // these move a line into itself
    return spread;
  }

  void widen_beam(double spread) { spreads_[beam_level] = spreads_[beam_level].cwiseMax(spread); }

  /// MacKay's update, which climbs toward the priors under which the tracks are likeliest.
  void learn(const Hierarchy& bodies, const GlobalFit& fit) {
    std::array<BodyColumns, levels> squares, measured;
    squares.fill(BodyColumns::Zero(6, spreads_[0].cols()));
    measured = squares;
    for (int body = 0; body < bodies.size(); ++body) {
      squares[bodies[body].level].col(bodies[body].layer) += fit.parameters.col(body).cwiseAbs2();
      measured[bodies[body].level].col(bodies[body].layer) += fit.resolved.col(body);
    }
    for (int level = 0; level < levels; ++level) {
      if (measured[level].isZero(0)) continue;
      const double typical = square(aligning::typical_spread[level] * resolution_);
      for (int axis = 0; axis < 6; ++axis) {
        const double pooled = (squares[level].row(axis).sum() + typical) / (measured[level].row(axis).sum() + 1);
        spreads_[level].row(axis) = ((squares[level].row(axis).array() + aligning::pooled_bodies * pooled) /
                                     (measured[level].row(axis).array() + aligning::pooled_bodies))
                                        .sqrt();
      }
    }
  }

 private:
  double resolution_;
  std::array<BodyColumns, levels> spreads_;  ///< a column for each layer
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

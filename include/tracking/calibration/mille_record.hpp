#pragma once

#include <tracking/calibration.hpp>
#include <tracking/calibration/linearise.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Each row of a track is one measurement with an error of 1. Layout: docs/calibration.md#millepede.
inline MilleRecord mille_record_of(const LinearTrack& track, const Geometry& geometry) {
  constexpr int labels_per_module = 10;  // so that the last digit names the parameter
  MilleRecord record;
  const auto add = [&](double value, int label) {
    if (value == 0 && label != 0) return;
    record.values.push_back(static_cast<float>(value));
    record.labels.push_back(label);
  };
  add(0, 0);
  // Millepede wants the derivatives of the prediction, and the rows hold those of the residual.
  for (int row = 0; row < track.rows.rows(); ++row) {
    add(track.rows(row, track.rows.cols() - 1), 0);
    for (int parameter = 0; parameter < TrackVariables::of_track; ++parameter)
      add(-track.rows(row, TrackVariables::of_parameter(parameter)), parameter + 1);
    add(1, 0);
    for (int hit = 0; hit <= row / 2; ++hit) {
      const TrackPoint& point = track.chi2.points[hit + 1];
      if (point.module < 0) continue;
      // A shift and a rotation about the centre c make the twist (shift + rotation x -c, rotation).
      const Eigen::Matrix<double, 1, 6> derivatives =
          -track.rows.block<1, 2>(row, TrackVariables::of_hit(hit)).cast<double>() * point.jacobian *
          about(-vector_of(geometry.modules[point.module].centre));
      for (int i = 0; i < 6; ++i) add(derivatives[i], labels_per_module * (point.module + 1) + i + 1);
    }
  }
  return record;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <geometry/its2.hpp>

namespace trellis {

/// Its2 and ALICE's Muon Forward Tracker: five disks from z = -460 to -768 mm, with a plane of sensors on each face.
/// Estimates: those of Its2, the z of the three middle disks, and every disk's thickness, radii and material.
/// Services are left out.
struct Its2Mft {
  static constexpr Topology topology{.barrels = 7, .backward_disks = 10};

  static Geometry geometry() {
    constexpr Sensors plane{
        .x_over_x0 = 0.0035F, .g_per_cm2 = 0.14F, .sigma_u = 0.005F, .sigma_v = 0.005F, .frame_length = 14820};
    constexpr float half_thickness = 7;  // mm, from a disk's middle to its sensors
    struct Support {
      float distance, r_min, r_max;
    };
    Geometry alice = Its2::geometry();
    alice.name = "its2-mft";
    for (const Support& support :
         {Support{460, 25, 93}, {493, 25, 98}, {531, 25, 104}, {687, 38, 130}, {768, 39, 144}}) {
      for (const float face : {-half_thickness, half_thickness}) {
        alice.layers.push_back(mirrored(disk(support.distance + face, support.r_min, support.r_max, plane)));
      }
    }
    return alice;
  }
};

}  // namespace trellis

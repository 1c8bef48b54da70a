#pragma once

#include <geometry/envelope.hpp>
#include <geometry/its2.hpp>
#include <numbers>

namespace trellis {

/// Its2::geometry() with its 24,120 ALPIDE chips as modules, numbered from 1, and its staves as their groups. The
/// places are estimates: an inner stave is one row of chips in a turbine, and an outer one is four rows in a plane.
inline Geometry its2_with_modules() {
  struct Staves {
    int count, rows, chips_in_row;
    double distance;  ///< mm, of their planes from the axis
    double stagger;   ///< mm, by which every other one lies further out, and the rest further in
    double offset;    ///< mm, of their middles along u
    double phi;       ///< rad, of the first one's normal
  };
  constexpr std::array<Staves, 7> layers{{{12, 1, 9, 22.128, 0, 6.960, -0.0182},
                                          {16, 1, 9, 30.171, 0, 8.438, -0.0637},
                                          {20, 1, 9, 37.957, 0, 9.593, -0.0829},
                                          {24, 4, 28, 195.535, 2, 0, 0.1309},
                                          {30, 4, 28, 244.968, 2, 0, 0.1047},
                                          {42, 4, 49, 343.519, 2, 0, 0.0748},
                                          {48, 4, 49, 393.167, 2, 0, 0.0654}}};
  constexpr float pitch_u = 0.02688F, pitch_v = 0.02924F;  // mm
  constexpr double spacing_u = 13.96, spacing_v = 30.1;    // mm, between the centres of chips
  Module chip{.v = {0, 0, 1}, .half_u = 256 * pitch_u, .half_v = 512 * pitch_v, .pitch_u = pitch_u, .pitch_v = pitch_v};

  Geometry its = Its2::geometry();
  for (const Staves& staves : layers) {
    for (int stave = 0; stave < staves.count; ++stave) {
      const double phi = staves.phi + 2 * std::numbers::pi * stave / staves.count;
      const double distance = staves.distance + (stave % 2 == 0 ? staves.stagger : -staves.stagger);
      chip.u = {static_cast<float>(-std::sin(phi)), static_cast<float>(std::cos(phi)), 0};
      ++chip.group;
      for (int i = 0; i < staves.rows * staves.chips_in_row; ++i) {
        const int row = i / staves.chips_in_row, place = i % staves.chips_in_row;
        const double across = staves.offset + spacing_u * (row - (staves.rows - 1) / 2.0);
        chip.centre = {static_cast<float>(distance * std::cos(phi) - across * std::sin(phi)),
                       static_cast<float>(distance * std::sin(phi) + across * std::cos(phi)),
                       static_cast<float>(spacing_v * (place - (staves.chips_in_row - 1) / 2.0))};
        ++chip.id;
        its.modules.push_back(chip);
        enclose(its.layers[chip.layer], chip);
      }
    }
    ++chip.layer;
  }
  return its;
}

}  // namespace trellis

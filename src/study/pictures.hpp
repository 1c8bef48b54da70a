#pragma once

#include <array>
#include <study/study.hpp>

namespace trellis::study {

/// A column of a study's tables, as a report shows it.
struct Quantity {
  const char* column;
  const char* label;
  double scale = 1;  ///< from the table's unit to that of the label
};

inline constexpr Quantity efficiency{"efficiency", "efficiency (%)", 100}, fake_rate{"fake", "fake rate (%)", 100};
inline constexpr std::array resolutions{Quantity{"res_pt", "pT resolution (%)", 100},
                                        Quantity{"res_d0", "d0 resolution (µm)", 1000},
                                        Quantity{"res_z0", "z0 resolution (µm)", 1000}};

struct Picture {
  std::string name;  ///< of its file, without the ending
  std::string title, caption, svg;
};

std::vector<Picture> draw_pictures(const Study& study);

}  // namespace trellis::study

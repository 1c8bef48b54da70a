#pragma once

#include <cstdio>
#include <string>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>

/// Each rule of the diagnosis looks at a run, and returns a warning or an empty string. Their limits leave the samples
/// of docs/performance.md silent. Method: docs/warnings.md.
namespace trellis::detail {

struct Evidence {
  const Geometry& geometry;
  const Settings& settings;
  const Counters& counters;
  const Health& health;
};

/// As printf. Each number is passed as a double.
template <class... Numbers>
std::string sentence(const char* format, Numbers... numbers) {
  std::string text(std::snprintf(nullptr, 0, format, static_cast<double>(numbers)...), ' ');
  std::snprintf(text.data(), text.size() + 1, format, static_cast<double>(numbers)...);
  return text;
}

/// Such as "layer 2" or "layers 0-2, 5".
inline std::string layer_list(LayerMask layers) {
  std::string list;
  for (int first = 0, last = 0; first < max_layers; first = ++last) {
    if (!has_layer(layers, first)) continue;
    while (last + 1 < max_layers && has_layer(layers, last + 1)) ++last;
    list += (list.empty() ? "" : ", ") + std::to_string(first) + (last > first ? "-" + std::to_string(last) : "");
  }
  return ((layers & (layers - 1)) == 0 ? "layer " : "layers ") + list;
}

/// mm; of the best layer, along its better axis.
inline double best_resolution(const Geometry& geometry) {
  double best = HUGE_VAL;
  for (const Layer& layer : geometry.layers)
    best = std::min<double>(best, std::hypot(std::min(layer.sigma_u, layer.sigma_v), layer.alignment_error));
  return best;
}

}  // namespace trellis::detail

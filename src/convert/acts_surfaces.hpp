#pragma once

#include <convert/event.hpp>
#include <string_view>

/// ACTS's surfaces: sensors, and passive ones that carry material.
namespace trellis::acts {

using Point = std::array<float, 3>;
using Local = std::array<double, 2>;

enum class Shape : std::uint8_t {
  unknown,  ///< the files do not say where it is, or its bounds are of no kind that is read here
  plane,    ///< the local coordinates are x and y
  ring,     ///< r and phi
  cylinder  ///< r phi and z
};

/// Material at normal incidence.
struct Slab {
  double x_over_x0 = 0, g_per_cm2 = 0;

  void add(const Slab& other, double weight = 1) {
    x_over_x0 += weight * other.x_over_x0;
    g_per_cm2 += weight * other.g_per_cm2;
  }
};

struct Surface {
  bool sensor = false;
  Shape shape = Shape::unknown;
  std::array<double, 3> origin{};
  std::array<double, 9> rotation{1, 0, 0, 0, 1, 0, 0, 0, 1};  ///< from local to global, row by row
  Local low{}, high{};                                        ///< the range of the local coordinates
  double radius = 0;                                          ///< of a cylinder
  std::optional<Slab> material{};

  /// From the name of a class of bounds, such as "RectangleBounds", and its numbers. Others leave the shape unknown.
  void set_bounds(std::string_view name, std::array<double, 4> numbers);

  [[nodiscard]] Point point_at(const Local& local) const;
  [[nodiscard]] Local middle() const { return {(low[0] + high[0]) / 2, (low[1] + high[1]) / 2}; }

  /// A hit with its place, direction and errors. A coordinate without a variance lies anywhere on the surface, as along
  /// a strip.
  [[nodiscard]] Hit hit_at(Local local, Local variance) const;

  /// The rectangle about a plane, without its layer.
  [[nodiscard]] Module module(std::uint64_t id) const;
};

/// By geometry id.
using Surfaces = std::map<std::uint64_t, Surface>;

/// From the files beside the first event, and those that are given. Several may describe one surface.
Surfaces read_surfaces(const convert::EventFiles& first, const std::vector<std::filesystem::path>& given,
                       std::vector<std::string>& notes);

/// Adds what a JSON map of surfaces or of material has. False if it is some other JSON.
bool add_json_surfaces(const std::filesystem::path& file, Surfaces& surfaces);

}  // namespace trellis::acts

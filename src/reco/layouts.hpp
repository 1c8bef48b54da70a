#pragma once

#include <bit>
#include <geometry/topology.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tracking/settings.hpp>
#include <vector>

/// The topologies that a build has, and the choice among them.
namespace trellis::reco {

class Engine;

/// A topology that the command was compiled for.
struct Layout {
  std::string_view name;
  Topology topology;
  bool tailored = false;             ///< it has its own seeding mask, links or cell types, which suit no other detector
  Geometry (*geometry)() = nullptr;  ///< the numbers that it is tailored to, if its type has any
  bool from_user = false;
  std::unique_ptr<Engine> (*make_engine)(int threads, const Geometry& geometry, const Settings& settings) = nullptr;
};

/// Describes a detector type, without compiling a tracker for it.
template <DetectorType Detector>
Layout layout_of(std::string_view name) {
  constexpr Topology topology = Detector::topology;
  constexpr bool has_mask = std::countr_one(topology.seeding) < topology.layers();
  constexpr bool has_links = requires { Detector::links; };
  constexpr bool has_cell_types = requires { Detector::cell_types; };
  constexpr bool tailored = has_mask || has_links || has_cell_types;
  Layout layout{name, topology, tailored};
  if constexpr (tailored && requires { Detector::geometry(); }) {
    layout.geometry = []() -> Geometry { return Detector::geometry(); };
  }
  return layout;
}

/// Each generated source file adds one, before main() starts.
std::vector<Layout>& layouts();

/// Whether the layout has room for the geometry's layers, and links them in every order that tracks take.
bool serves(const Layout& layout, const Geometry& geometry);

/// The smallest that serves the geometry, the user's winning a tie, or null. For disks that interleave, one whose links
/// jump far enough goes before a smaller one.
const Layout* find_layout(const Geometry& geometry, std::span<const Layout> among = layouts());

enum class Product : std::uint8_t { command, python };
#ifdef TRELLIS_PYTHON_PACKAGE
constexpr Product this_product = Product::python;
#else
constexpr Product this_product = Product::command;
#endif

/// Says how to build the product with a layout for the geometry.
std::string explain_missing_layout(const Geometry& geometry, Product product = this_product);

}  // namespace trellis::reco

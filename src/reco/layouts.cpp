#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <geometry/any_layout.hpp>
#include <reco/layouts.hpp>
#include <tuple>

namespace trellis::reco {
namespace {

/// Whether two layers play the same part in their detectors. The outer radius tells apart disks at one z.
bool is_alike(const Layer& one, const Layer& other) {
  constexpr float tolerance = 0.05F;  // relative; more than a survey moves a layer, less than the way to the next
  const auto agree = [&](float Layer::*number) {
    return std::abs(one.*number - other.*number) <= tolerance * std::abs(other.*number);
  };
  return one.kind == other.kind && agree(&Layer::position) && agree(&Layer::r_max);
}

/// Whether a collision can lie beyond a disk, so that tracks cross it toward z = 0.
bool needs_two_way_disks(const Geometry& geometry) {
  constexpr float luminous_sigmas = 3.8F;  // only one collision in 10,000 lies farther out on a side
  const Beam& beam = geometry.beam;
  return std::ranges::any_of(geometry.layers, [&](const Layer& layer) {
    const float ahead = layer.position > 0 ? layer.position - beam.z : beam.z - layer.position;
    return layer.kind == LayerKind::disk && ahead < luminous_sigmas * beam.sigma_z;
  });
}

/// Whether a side has seeding disks with no radius in common. A track then misses many that lie between its hits.
bool disks_interleave(const Geometry& geometry, LayerMask seeding = all_layers) {
  std::vector<const Layer*> disks;
  for (int i = 0; i < std::ssize(geometry.layers); ++i) {
    if (geometry.layers[i].kind == LayerKind::disk && has_layer(seeding, i)) disks.push_back(&geometry.layers[i]);
  }
  return std::ranges::any_of(disks, [&](const Layer* inner) {
    return std::ranges::any_of(disks, [&](const Layer* outer) {
      return (inner->position > 0) == (outer->position > 0) && inner->r_max <= outer->r_min;
    });
  });
}

/// The command that builds a product with a CMake variable set.
std::string build_command(Product product, std::string_view definition) {
  return product == Product::python
             ? fmt::format("pip install . -C cmake.define.{}", definition)
             : fmt::format("cmake --preset default -D{} && cmake --build --preset default", definition);
}

}  // namespace

std::vector<Layout>& layouts() {
  static std::vector<Layout> all;
  return all;
}

bool serves(const Layout& layout, const Geometry& geometry) {
  const Topology& topology = layout.topology;
  if (!topology.holds(count_layers(geometry))) return false;
  if (!topology.has_two_way_disks() && needs_two_way_disks(geometry)) return false;
  if (!layout.tailored) return true;
  return topology.layers() == std::ssize(geometry.layers) &&
         (layout.geometry == nullptr || std::ranges::equal(geometry.layers, layout.geometry().layers, is_alike));
}

const Layout* find_layout(const Geometry& geometry, std::span<const Layout> among) {
  const auto rank = [&](const Layout& layout) {
    const Topology& topology = layout.topology;
    const bool jumps_too_little = topology.max_skipped < AnyLayout::topology.max_skipped &&
                                  disks_interleave(geometry, layout.tailored ? topology.seeding : all_layers);
    return std::tuple{jumps_too_little, topology.layers(), !layout.from_user, layout.name};
  };
  const Layout* best = nullptr;
  for (const Layout& layout : among) {
    if (serves(layout, geometry) && (best == nullptr || rank(layout) < rank(*best))) best = &layout;
  }
  return best;
}

std::string explain_missing_layout(const Geometry& geometry, Product product) {
  const LayerCounts counts = count_layers(geometry);
  const auto [barrels, forward, backward] = counts;
  const std::string layers = fmt::format("{} barrels and {} + {} disks", barrels, forward, backward);
  const Topology& any = AnyLayout::topology;
  if (any.holds(counts)) {
    return fmt::format(
        "this build has no layout for this detector of {}, since TRELLIS_TOPOLOGIES leaves out AnyLayout. "
        "In Trellis's source folder, build with\n    {}",
        layers, build_command(product, "TRELLIS_TOPOLOGIES=AnyLayout"));
  }
  std::string members = fmt::format(".barrels = {}", barrels);
  if (disks_interleave(geometry)) members += fmt::format(", .max_skipped = {}", any.max_skipped);
  members += fmt::format(", .forward_disks = {}, .backward_disks = {}", forward, backward);
  if (needs_two_way_disks(geometry)) members += ", .two_way_disks = true";
  return fmt::format(
      "this build has no layout for {}; AnyLayout ends at {} barrels and {} disks a side. To add one, write a header\n"
      "    #pragma once\n"
      "    #include <geometry/topology.hpp>\n"
      "    struct Mine {{ static constexpr trellis::Topology topology{{{}}}; }};\n"
      "and, in Trellis's source folder, build with\n    {}",
      layers, any.barrels, any.disks_per_side, members,
      build_command(product, "TRELLIS_USER_DETECTOR=/path/to/mine.hpp:Mine"));
}

}  // namespace trellis::reco

#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <geometry/geometry.hpp>

namespace trellis {

/// What a detector type fixes at compile time. Layers are numbered as in Geometry.
struct Topology {
  int barrels = 0;
  int disks_per_side = 0;
  int max_skipped = 2;             ///< layers that one link, or one cell, may jump
  LayerMask seeding = all_layers;  ///< layers that the automaton may use; the follower uses all

  [[nodiscard]] constexpr int layers() const { return barrels + 2 * disks_per_side; }
  /// The longest path: a track leaves through one side only.
  [[nodiscard]] constexpr int most_layers_crossed() const { return barrels + disks_per_side; }
  [[nodiscard]] constexpr bool holds(const LayerCounts& counts) const {
    return counts.barrels <= barrels && counts.forward_disks <= disks_per_side &&
           counts.backward_disks <= disks_per_side;
  }
  friend constexpr bool operator==(const Topology&, const Topology&) = default;
};

/// Two layers whose hits may form a doublet.
struct Link {
  int inner = 0, outer = 0;
};

/// Two links, by index, that share their middle layer.
struct CellType {
  int inner = 0, outer = 0;
};

/// A detector is a type with a `static constexpr Topology topology`. It may list its own links, as a
/// `static constexpr std::array<Link, N> links`, and give default numbers, as a `static Geometry geometry()`.
template <class T>
concept DetectorType = requires {
  { T::topology } -> std::convertible_to<Topology>;
};

namespace detail {

template <class Detector>
concept ListsLinks = requires {
  Detector::links.size();
};

/// Layers surely jumped between two layers, or -1 if no track goes from one to the other.
constexpr int skipped_between(const Topology& topology, int inner, int outer) {
  const auto group = [&](int layer) {
    return layer < topology.barrels ? 0 : 1 + (layer - topology.barrels) / topology.disks_per_side;
  };
  if (group(inner) == 0 && group(outer) != 0) return 0;  // which layers lie between depends on the numbers
  if (group(inner) != group(outer) || inner >= outer) return -1;
  int skipped = 0;
  for (int layer = inner + 1; layer < outer; ++layer) skipped += has_layer(topology.seeding, layer) ? 1 : 0;
  return skipped;
}

template <class Detector, class Visit>
constexpr void for_each_link(Visit visit) {
  constexpr Topology topology = Detector::topology;
  if constexpr (ListsLinks<Detector>) {
    for (const Link& link : Detector::links) visit(link);
  } else {
    for (int outer = 0; outer < std::min(topology.layers(), max_layers); ++outer) {
      for (int inner = outer - 1; inner >= 0; --inner) {
        const int skipped = skipped_between(topology, inner, outer);
        const bool seeds = has_layer(topology.seeding, inner) && has_layer(topology.seeding, outer);
        if (seeds && skipped >= 0 && skipped <= topology.max_skipped) visit(Link{inner, outer});
      }
    }
  }
}

enum class TopologyFault { none, size, unknown_layer, cyclic, disconnected };

template <class Detector>
constexpr TopologyFault topology_fault() {
  constexpr Topology topology = Detector::topology;
  constexpr int layers = topology.layers();
  if (topology.barrels < 0 || topology.disks_per_side < 0 || layers < 3 || layers > max_layers) {
    return TopologyFault::size;
  }
  bool known = true;
  for_each_link<Detector>([&](Link link) {
    known = known && link.inner >= 0 && link.inner < layers && link.outer >= 0 && link.outer < layers;
  });
  if (!known) return TopologyFault::unknown_layer;

  const LayerMask seeding = topology.seeding & (all_layers >> (max_layers - layers));
  LayerMask connected = seeding & (~seeding + 1);
  std::array<LayerMask, max_layers> inside{};
  for (int round = 0; round < layers; ++round) {
    for_each_link<Detector>([&](Link link) {
      inside[link.outer] |= inside[link.inner] | layer_bit(link.inner);
      const LayerMask ends = layer_bit(link.inner) | layer_bit(link.outer);
      if ((connected & ends) != 0) connected |= ends;
    });
    if (!ListsLinks<Detector> && round == 1) break;  // generated links come in order
  }
  for (int layer = 0; layer < layers; ++layer) {
    if (has_layer(inside[layer], layer)) return TopologyFault::cyclic;
  }
  return seeding != 0 && (seeding & ~connected) == 0 ? TopologyFault::none : TopologyFault::disconnected;
}

/// Collects, in an array of the right size, what `generate(visit)` visits.
template <class T, class Generate>
constexpr auto collect(Generate generate) {
  constexpr std::size_t size = [] {
    std::size_t count = 0;
    Generate{}([&](T) { ++count; });
    return count;
  }();
  std::array<T, size> items{};
  std::size_t next = 0;
  generate([&](T item) { items[next++] = item; });
  return items;
}

}  // namespace detail

/// The link, cell and neighbour graphs of a detector.
template <DetectorType Detector>
struct Graphs {
  static constexpr Topology topology = Detector::topology;
  static constexpr auto fault = detail::topology_fault<Detector>();
  static_assert(fault != detail::TopologyFault::size, "Trellis: a detector needs 3 to 64 layers");
  static_assert(fault != detail::TopologyFault::unknown_layer, "Trellis: a link names a layer that the detector lacks");
  static_assert(fault != detail::TopologyFault::cyclic, "Trellis: the detector's links form a cycle");
  static_assert(fault != detail::TopologyFault::disconnected,
                "Trellis: the detector's links do not connect all its seeding layers");

  static constexpr auto links = detail::collect<Link>([](auto visit) {
    if (fault == detail::TopologyFault::none) detail::for_each_link<Detector>(visit);
  });

  /// Sorted by outer link.
  static constexpr auto cells = detail::collect<CellType>([](auto visit) {
    const auto skipped = [](Link link) {
      return std::max(0, detail::skipped_between(topology, link.inner, link.outer));
    };
    const int count = static_cast<int>(links.size());
    for (int outer = 0; outer < count; ++outer) {
      for (int inner = 0; inner < count; ++inner) {
        if (links[inner].outer != links[outer].inner) continue;
        if (skipped(links[inner]) + skipped(links[outer]) <= topology.max_skipped) visit(CellType{inner, outer});
      }
    }
  });

  /// The neighbours of a cell are those whose outer link is its inner one: for a cell `c`, the entries of `cells`
  /// from neighbours[c.inner] up to neighbours[c.inner + 1].
  static constexpr auto neighbours = [] {
    std::array<int, links.size() + 1> first{};
    for (const CellType& cell : cells) ++first[cell.outer + 1];
    for (std::size_t link = 0; link < links.size(); ++link) first[link + 1] += first[link];
    return first;
  }();
};

}  // namespace trellis

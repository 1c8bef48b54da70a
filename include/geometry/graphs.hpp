#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <geometry/detector_type.hpp>

// Compilers limit the steps of each constant evaluation, and 64 layers can have 41,664 cell types. So every table has
// an evaluation of its own, and the innermost loops index plain arrays and pointers, which costs no call.
namespace trellis {
namespace detail {

template <class Detector>
concept ListsLinks = requires {
  Detector::links.size();
};

template <class Detector>
concept ListsCellTypes = requires {
  { *Detector::cell_types.begin() } -> std::convertible_to<LayerTriplet>;
};

/// The layers from `first` up to, but without, `end`.
constexpr LayerMask mask_of_range(int first, int end) {
  return first < end ? (all_layers >> (max_layers - (end - first))) << first : 0;
}

/// The disks at a lower z than one.
constexpr LayerMask disks_below(const Topology& topology, int disk) {
  const int first_backward_disk = topology.barrels + topology.counts().forward_disks;
  if (disk >= first_backward_disk) return mask_of_range(disk + 1, topology.layers());
  return mask_of_range(topology.barrels, disk) | mask_of_range(first_backward_disk, topology.layers());
}

/// Whether a link leads on in the order of the layers, and stays on one side.
constexpr bool is_outward(const Topology& topology, Link link) {
  const int first_backward_disk = topology.barrels + topology.counts().forward_disks;
  return link.inner < link.outer &&
         (link.inner < topology.barrels || (link.inner < first_backward_disk) == (link.outer < first_backward_disk));
}

/// Seeding layers surely jumped between two layers, or -1 if no track from the beam goes from one to the other.
constexpr int skipped_between(const Topology& topology, int inner, int outer) {
  const int first_disk = topology.barrels;
  if (inner < first_disk && outer >= first_disk) return 0;  // which layers lie between depends on the numbers
  if (is_outward(topology, {inner, outer})) return std::popcount(topology.seeding & mask_of_range(inner + 1, outer));
  if (inner == outer || outer < first_disk || !topology.has_two_way_disks()) return -1;
  const LayerMask between = disks_below(topology, inner) ^ disks_below(topology, outer);
  return std::popcount(topology.seeding & between & ~layer_bit(inner) & ~layer_bit(outer));
}

/// Visits the listed links, repeats included, or else generates them: by outer layer, then by falling inner layer.
template <class Detector, class Visit>
constexpr void for_each_link(Visit visit) {
  if constexpr (ListsLinks<Detector>) {
    for (const Link& link : Detector::links) visit(link);
  } else {
    constexpr Topology topology = Detector::topology;
    for (int outer = 0; outer < topology.layers(); ++outer) {
      for (int inner = topology.has_two_way_disks() ? topology.layers() - 1 : outer - 1; inner >= 0; --inner) {
        if (!has_layer(topology.seeding, inner) || !has_layer(topology.seeding, outer)) continue;
        const int skipped = skipped_between(topology, inner, outer);
        if (skipped >= 0 && skipped <= topology.max_skipped) visit(Link{inner, outer});
      }
    }
  }
}

/// A set of links, seen as a directed graph of layers.
struct LayerGraph {
  int layers = 0;
  LayerMask linked_to[max_layers]{};  ///< for each layer, the inner layers of the links that end on it

  /// Returns false if the link was there already.
  constexpr bool insert(Link link) {
    const bool is_new = !has_layer(linked_to[link.outer], link.inner);
    linked_to[link.outer] |= layer_bit(link.inner);
    return is_new;
  }

  [[nodiscard]] constexpr bool has_ends_of(Link link) const {
    return link.inner >= 0 && link.inner < layers && link.outer >= 0 && link.outer < layers;
  }

  [[nodiscard]] constexpr bool contains(Link link) const {
    return has_ends_of(link) && has_layer(linked_to[link.outer], link.inner);
  }

  /// The most layers on a path, or -1 if there is a cycle. Each round removes the layers that no link leads to.
  [[nodiscard]] constexpr int longest_path() const {
    int rounds = 0;
    for (LayerMask left = mask_of_range(0, layers); left != 0; ++rounds) {
      const LayerMask before = left;
      for (int layer = 0; layer < layers; ++layer) {
        if ((linked_to[layer] & before) == 0) left &= ~layer_bit(layer);
      }
      if (left == before) return -1;
    }
    return rounds;
  }

  /// Whether links, taken in either direction, lead from each of these layers to all the others.
  [[nodiscard]] constexpr bool connects(LayerMask wanted) const {
    LayerMask reached = wanted & (~wanted + 1);  // the first of them
    for (LayerMask before = 0; reached != before;) {
      before = reached;
      for (int layer = 0; layer < layers; ++layer) {
        const LayerMask ends = linked_to[layer] | layer_bit(layer);
        if ((reached & ends) != 0) reached |= ends;
      }
    }
    return (wanted & ~reached) == 0;
  }
};

enum class TopologyFault { none, size, unknown_layer, cyclic, disconnected, missing_link };

/// The first fault of a detector type, so that it gets one error.
template <class Detector>
constexpr TopologyFault topology_fault() {
  constexpr Topology topology = Detector::topology;
  constexpr LayerCounts counts = topology.counts();
  constexpr int layers = topology.layers();
  if (counts.barrels < 0 || counts.forward_disks < 0 || counts.backward_disks < 0 || layers < 3 ||
      layers > max_layers) {
    return TopologyFault::size;
  }

  LayerGraph graph{layers};
  bool known = true;
  for_each_link<Detector>([&](Link link) {
    known = known && graph.has_ends_of(link);
    if (known) graph.insert(link);
  });
  if (!known) return TopologyFault::unknown_layer;
  if (!topology.has_two_way_disks() && graph.longest_path() < 0) return TopologyFault::cyclic;

  // No track crosses both sides, so each side need only be connected with the barrels.
  const LayerMask seeding = topology.seeding & mask_of_range(0, layers);
  const LayerMask forward = mask_of_range(counts.barrels, counts.barrels + counts.forward_disks);
  const LayerMask backward = mask_of_range(layers - counts.backward_disks, layers);
  if (seeding == 0 || !graph.connects(seeding & ~backward) || !graph.connects(seeding & ~forward)) {
    return TopologyFault::disconnected;
  }

  if constexpr (ListsCellTypes<Detector>) {
    for (const LayerTriplet& cell : Detector::cell_types) {
      if (!graph.contains({cell.inner, cell.middle}) || !graph.contains({cell.middle, cell.outer})) {
        return TopologyFault::missing_link;
      }
    }
  }
  return TopologyFault::none;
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

/// The graphs of a detector type, built at compile time. See docs/seeding.md#links-and-cell-types.
///
/// A link is a pair of layers on which the automaton looks for doublets. A cell type is a pair of links that meet on a
/// layer; two such doublets that share their hit there may form a cell. Two cells are neighbours if the outer doublet
/// of one is the inner doublet of the other, and a chain of neighbours is a road.
///
/// Unless the detector lists its own, links join the seeding layers and jump at most `max_skipped` of them, and a cell
/// type is any two links that meet and jump at most `max_skipped` together. This assumes that a track moves outward:
/// through barrels in order, then through the disks of one side in order. Where it leaves the barrels depends on sizes
/// that the type does not know, so every barrel is linked to every disk, and such a link counts as jumping no layer.
/// Two-way disks are linked in both directions of z, also from one side to the other.
template <DetectorType Detector>
struct Graphs {
  static constexpr Topology topology = Detector::topology;
  static constexpr auto fault = detail::topology_fault<Detector>();
  static_assert(fault != detail::TopologyFault::size, "Trellis: a detector needs 3 to 64 layers");
  static_assert(fault != detail::TopologyFault::unknown_layer, "Trellis: a link names a layer that the detector lacks");
  static_assert(fault != detail::TopologyFault::cyclic, "Trellis: the detector's links form a cycle");
  static_assert(fault != detail::TopologyFault::disconnected,
                "Trellis: the detector's links do not connect all its seeding layers");
  static_assert(fault != detail::TopologyFault::missing_link,
                "Trellis: a cell type needs a link that the detector lacks");

 private:
  // A faulty detector gets empty tables, so that no further error follows the first.
  static constexpr bool is_sound = fault == detail::TopologyFault::none;
  static constexpr int layers = is_sound ? topology.layers() : 0;

 public:
  /// A link's id is its index here. Listed links keep their order.
  static constexpr auto links = detail::collect<Link>([](auto visit) {
    if (!is_sound) return;
    detail::LayerGraph seen{layers};
    detail::for_each_link<Detector>([&](Link link) {
      if (seen.insert(link)) visit(link);
    });
  });

  /// The links that end on layer n are those from incoming[first_incoming[n]] up to incoming[first_incoming[n + 1]].
  static constexpr auto first_incoming = [] {
    std::array<int, layers + 1> first{};
    for (const Link& link : links) ++first[link.outer + 1];
    for (int layer = 0; layer < layers; ++layer) first[layer + 1] += first[layer];
    return first;
  }();

  /// The ids of all links, sorted by outer layer and then by id.
  static constexpr auto incoming = [] {
    std::array<int, links.size()> ids{};
    auto next = first_incoming;
    int id = 0;
    for (const Link& link : links) ids[next[link.outer]++] = id++;
    return ids;
  }();

  /// The most layers on a path of links. No road is longer.
  static constexpr int longest_path = [] {
    detail::LayerGraph graph{layers};
    for (const Link& link : links) graph.insert(link);
    const int length = graph.longest_path();
    return length < 0 ? layers : length;  // two-way disks form cycles
  }();

 private:
  static constexpr int link_count = static_cast<int>(links.size());

  /// For each link, the innermost layers of the cell types that have it as their outer link.
  static constexpr auto cell_origins = [] {
    std::array<LayerMask, links.size()> origins{};
    if constexpr (detail::ListsCellTypes<Detector> && is_sound) {
      LayerMask listed[layers][layers]{};
      for (const LayerTriplet& cell : Detector::cell_types) listed[cell.middle][cell.outer] |= layer_bit(cell.inner);
      for (int id = 0; id < link_count; ++id) origins[id] = listed[links[id].inner][links[id].outer];
    } else {
      // within[n][s] has the inner layers of the links that end on layer n and jump at most s layers.
      LayerMask within[layers + 1][layers + 1]{};
      const auto jumped = [](Link link) {
        return std::max(0, detail::skipped_between(topology, link.inner, link.outer));
      };
      for (const Link& link : links) within[link.outer][jumped(link)] |= layer_bit(link.inner);
      for (auto& masks : within) {
        for (int skipped = 1; skipped <= layers; ++skipped) masks[skipped] |= masks[skipped - 1];
      }
      for (int id = 0; id < link_count; ++id) {
        const int spare = std::min(topology.max_skipped - jumped(links[id]), layers);
        if (spare >= 0) origins[id] = within[links[id].inner][spare];
        // A track does not turn round between disks.
        if (const auto [middle, outer] = links[id]; topology.has_two_way_disks() && middle >= topology.barrels) {
          const LayerMask below = detail::disks_below(topology, middle);
          origins[id] &= detail::mask_of_range(0, topology.barrels) | (has_layer(below, outer) ? ~below : below);
        }
      }
    }
    return origins;
  }();

 public:
  /// The cell types whose outer link is l are those from cells[neighbours[l]] up to cells[neighbours[l + 1]]. With l as
  /// the inner link of a cell, these are the types that its inner neighbours can have.
  static constexpr auto neighbours = [] {
    std::array<int, links.size() + 1> first{};
    for (int id = 0; id < link_count; ++id) first[id + 1] = first[id] + std::popcount(cell_origins[id]);
    return first;
  }();

  /// A cell type's id is its index here. They are sorted by outer link and then by inner link.
  static constexpr auto cells = [] {
    std::array<CellType, neighbours.back()> types{};
    CellType* next = types.data();
    const Link* const link = links.data();
    for (int outer = 0; outer < link_count; ++outer) {
      const LayerMask origins = cell_origins[outer];
      const int middle = link[outer].inner;
      const int* const end = incoming.data() + first_incoming[middle + 1];
      for (const int* inner = incoming.data() + first_incoming[middle]; inner != end; ++inner) {
        if (has_layer(origins, link[*inner].inner)) *next++ = CellType{*inner, outer};
      }
    }
    return types;
  }();
};

}  // namespace trellis

#include <geometry/topology.hpp>

namespace trellis {

struct TooSmall {
  static constexpr Topology topology{.barrels = 2};
};

struct TooLarge {
  static constexpr Topology topology{.barrels = 5, .disks_per_side = 30};
};

struct NegativeSide {
  static constexpr Topology topology{.barrels = 8, .backward_disks = -2};
};

struct UnknownLayer {
  static constexpr Topology topology{.barrels = 3};
  static constexpr std::array links{Link{0, 1}, Link{1, 2}, Link{2, 3}};
};

struct Cyclic {
  static constexpr Topology topology{.barrels = 3};
  static constexpr std::array links{Link{0, 1}, Link{1, 2}, Link{2, 0}};
};

struct Disconnected {
  static constexpr Topology topology{.barrels = 4};
  static constexpr std::array links{Link{0, 1}, Link{2, 3}};
};

struct DisconnectedSide {
  static constexpr Topology topology{.disks_per_side = 3};
  static constexpr std::array links{Link{0, 1}, Link{1, 2}, Link{3, 4}};
};

struct CellWithoutInnerLink {
  static constexpr Topology topology{.barrels = 4, .max_skipped = 0};
  static constexpr std::array cell_types{LayerTriplet{0, 1, 2}, LayerTriplet{0, 2, 3}};
};

struct CellWithoutOuterLink {
  static constexpr Topology topology{.barrels = 4};
  static constexpr std::array links{Link{0, 1}, Link{1, 2}, Link{2, 3}};
  static constexpr std::array cell_types{LayerTriplet{0, 1, 3}};
};

struct CellOnUnknownLayer {
  static constexpr Topology topology{.barrels = 3};
  static constexpr std::array cell_types{LayerTriplet{0, 1, 70}};
};

template struct Graphs<DETECTOR>;

}  // namespace trellis

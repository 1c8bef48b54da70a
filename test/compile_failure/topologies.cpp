#include <geometry/topology.hpp>

namespace trellis {

struct TooSmall {
  static constexpr Topology topology{.barrels = 2};
};

struct TooLarge {
  static constexpr Topology topology{.barrels = 5, .disks_per_side = 30};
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

template struct Graphs<DETECTOR>;

}  // namespace trellis

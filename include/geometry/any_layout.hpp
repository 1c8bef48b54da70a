#pragma once

#include <geometry/detector_type.hpp>

namespace trellis {

/// The detector type for a geometry that is known only at run time. It holds any layout of up to 16 barrels and 24
/// disks a side. A type with the geometry's own numbers of layers needs less memory, and is somewhat faster.
struct AnyLayout {
  /// Disks of three kinds may interleave in z, so a link that jumps one disk of its own kind jumps five in all.
  static constexpr Topology topology{.barrels = 16, .disks_per_side = 24, .max_skipped = 5, .two_way_disks = true};
};

}  // namespace trellis

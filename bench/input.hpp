#pragma once

#include <Kokkos_Core.hpp>
#include <numeric>

#include "measure.hpp"

namespace trellis::bench {

// What a readout that feeds a GPU would fill.
#if KOKKOS_VERSION >= 40000
using InputSpace = Kokkos::SharedHostPinnedSpace;
#else
using InputSpace = Kokkos::HostSpace;
#endif
using Input = Kokkos::View<Hit*, InputSpace>;

/// A sample's hits, `copies` times over, one after the other in time.
inline Input repeated(const LabelledSample& sample, std::int64_t copies) {
  std::int64_t end = 0, period = 1;
  for (const Hit& hit : sample.hits) end = std::max(end, frame_time(sample.geometry.layers[hit.layer], hit.frame).end);
  for (const Layer& layer : sample.geometry.layers) period = std::lcm(period, std::llround(layer.frame_length));
  const std::int64_t duration = (end / period + 2) * period;
  Input hits{Kokkos::view_alloc(Kokkos::WithoutInitializing, "hits"), sample.hits.size() * copies};
  Hit* next = hits.data();
  for (std::int64_t copy = 0; copy < copies; ++copy) {
    for (Hit hit : sample.hits) {
      hit.frame += copy * duration / std::llround(sample.geometry.layers[hit.layer].frame_length);
      *next++ = hit;
    }
  }
  return hits;
}

}  // namespace trellis::bench

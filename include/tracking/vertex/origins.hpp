#pragma once

#include <tracking/detail/expand.hpp>
#include <tracking/time/schedule.hpp>

namespace trellis::detail {

/// A vertex as kernels see it, about the beam line.
struct Origin {
  Point<float> position;
  float transverse_variance, z_variance;
  float z_reach;  ///< how far its true z may lie
  float tracks;   ///< weighted count
  Span time;
  bool peripheral;
};

/// The seed vertices that a pass may use, looked up by time.
struct Origins {
  Array<Origin> during_slices;  ///< slice by slice, each in z
  Array<Span> of_slice;         ///< empty where tracks may come from anywhere in the luminous region
  Array<bool> crowded;          ///< per slice: too many collisions for their vertices to help
};

/// Lists for each slice the origins of its time. `origins` are sorted by segment, then z.
struct OriginsOfSlice {
  Schedule schedule;
  Array<Origin> origins;
  Array<bool> crowded;
  bool peripheral;

  KOKKOS_FUNCTION void operator()(int slice, Emitter<Origin>& emit) const {
    if (!crowded(slice)) for_each(slice, [&](const Origin& origin) { emit(origin); });
  }

  template <class Visit>
  KOKKOS_FUNCTION void for_each(int slice, Visit visit) const {
    const Span time = schedule.slices(slice).time;
    const int segment = schedule.segment_of(time);
    const auto segment_of = [&](int origin) { return schedule.segment_of(origins(origin).time); };
    const int count = size_of(origins);
    for (int i = partition_point({0, count}, [&](int origin) { return segment_of(origin) < segment; });
         i < count && segment_of(i) == segment; ++i) {
      if (origins(i).peripheral == peripheral && origins(i).time.overlaps(time)) visit(origins(i));
    }
  }
};

template <class Space>
Origins list_origins(Executor<Space>& executor, const OriginsOfSlice& search) {
  const int slices = size_of(search.schedule.slices);
  Origins origins{{}, executor.filled(slices, Span{}), search.crowded};
  expand(executor, "trellis::seed_vertices::by_time", slices, search, origins.during_slices, origins.of_slice);
  return origins;
}

}  // namespace trellis::detail

#pragma once

#include <tracking/detail/expand.hpp>
#include <tracking/time/schedule.hpp>

namespace trellis::detail {

/// Where a vertex is, about the beam line.
template <class Real>
struct Apex {
  Point<Real> position;
  Real z_reach;  ///< how far its true z may lie
  Real transverse_variance, z_variance;
  Real tracks;  ///< weighted count
};

/// A vertex as kernels see it.
struct Origin : Apex<float> {
  Span time;
  bool peripheral;
};

/// The seed vertices that a pass may use, looked up by time.
struct Origins {
  Array<Origin> during_slices;  ///< slice by slice, each in z
  Array<Span> of_slice;         ///< empty where tracks may come from anywhere in the luminous region
  Array<bool> crowded;          ///< per slice: too many collisions for their vertices to help

  /// Calls `visit(apex, index, valid)` for the origins of each lane, from `begin` up to `end`.
  template <class Indices, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Indices begin, Indices end, Visit visit) const {
    for (; any(begin < end); begin = begin + 1) {
      const Indices index = min(begin, Indices{size_of(during_slices) - 1});
      visit(gather<Apex>(during_slices, index), index, begin < end);
    }
  }
};

/// Lists for each slice the origins of its time. `origins` are sorted by segment, then z.
struct OriginsOfSlice {
  Schedule schedule;
  Array<Origin> origins;
  Array<bool> crowded;
  bool peripheral;
  Array<Span> of_slice{};

  KOKKOS_FUNCTION void operator()(int slice, Emitter<Origin>& emit) const {
    if (!crowded(slice)) for_each(slice, [&](const Origin& origin) { emit(origin, slice, of_slice); });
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
Origins list_origins(Executor<Space>& executor, OriginsOfSlice search) {
  const int slices = size_of(search.schedule.slices);
  Origins origins{{}, executor.filled(slices, Span{}), search.crowded};
  search.of_slice = origins.of_slice;
  expand(executor, "trellis::seed_vertices::by_time", slices, search, origins.during_slices);
  return origins;
}

}  // namespace trellis::detail

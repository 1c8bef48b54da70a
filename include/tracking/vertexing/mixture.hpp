#pragma once

#include <tracking/detector/detector_view.hpp>
#include <tracking/kokkos_ext/columns.hpp>
#include <tracking/vertexing/impact_parameters.hpp>
#include <tracking/vertexing/sort_in_z.hpp>

/// The lines are taken as a mixture of vertices, their halos and a flat background. A vertex is worth adding if it
/// makes the lines much more likely. Derivation: docs/vertexing.md#vertex-mixture.
namespace trellis::detail::inline TRELLIS_TARGET {

template <class Space>
struct Mixture {
  RofTable<Space> rof_table;
  View<const TrackAtBeam<float>, Space> lines;  ///< by ROF group, then z0
  Columns<TrackAtBeam, Space> lines_from;       ///< the same, for lanes
  View<const int, Space> first_of_group;
  Beam beam;
  float coarseness = 1;  ///< the factor on the reaches in z0; at least 1

  [[nodiscard]] KOKKOS_FUNCTION float reach() const { return coarseness * vertexing::reach; }

  /// The lines of the same ROF group as one.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange group_of(int line) const {
    const int group = rof_table.group_of(lines(line).time());
    return {first_of_group(group), first_of_group(group + 1)};
  }

  /// Those of them within a distance in z0.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange near(int line, float distance) const {
    const IndexRange group = group_of(line);
    const float z = lines(line).z0;
    return {partition_point({group.begin, line}, [&](int i) { return lines(i).z0 < z - distance; }),
            partition_point({line, group.end}, [&](int i) { return lines(i).z0 <= z + distance; })};
  }

  /// The time bins of the ROF group that a time lies in.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange time_bins_around(IndexRange time) const {
    return rof_table.groups(rof_table.group_of(time));
  }

  /// How many lines there are in a time, if those of its ROF group are evenly spread.
  [[nodiscard]] KOKKOS_FUNCTION float lines_during(IndexRange time) const {
    const int group = rof_table.group_of(time);
    const auto count = static_cast<float>(first_of_group(group + 1) - first_of_group(group));
    return count * static_cast<float>(time.size()) / static_cast<float>(rof_table.groups(group).size());
  }

  /// The density in (d0, z0), per mm^2, of the lines that belong to no vertex.
  [[nodiscard]] KOKKOS_FUNCTION float background(const TrackAtBeam<float>& line) const {
    const float area = 2 * pi * max(beam.sigma_z, vertexing::shortest_beam) *
                       sqrt(line.d0_variance + square(vertexing::background_d0) + square(beam.sigma_xy));
    return (1 + vertexing::background_share * lines_during(line.time())) / area;
  }

  /// The smallest vertex on the beam line, where a line passes it.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION VertexParameters<Real> trial_of(const TrackAtBeam<Real>& line) const {
    return {.position = {0.F, 0.F, line.z0},
            .z_reach = 0.F,
            .transverse_variance = square(beam.sigma_xy),
            .z_variance = line.z0_variance,
            .tracks = +vertexing::trial_tracks};
  }

  [[nodiscard]] KOKKOS_FUNCTION TimedVertex trial_at(int line) const {
    return {trial_of(lines(line)), lines(line).time(), false};
  }
};

/// The densities at consecutive lines. Lanes beyond the last get one that can be divided by.
template <class Space, class Indices>
KOKKOS_FORCEINLINE_FUNCTION RealOf<Indices> explained_at(const View<const float, Space>& explained,
                                                         const Indices& lines) {
  return max(load_from(explained, lines), RealOf<Indices>{tiny});
}

template <class Space>
TRELLIS_LAUNCHER Mixture<Space> make_mixture(Executor<Space>& executor, const RofTable<Space>& rof_table,
                                             const DetectorConstants& detector,
                                             const View<const TrackAtBeam<float>, Space>& unsorted) {
  const Buckets<Space> order = sort_by_group_and_z(executor, rof_table, unsorted);
  const View<TrackAtBeam<float>, Space> lines = allocate<TrackAtBeam<float>>(executor, size_of(unsorted));
  const auto columns = Columns<TrackAtBeam, Space>::for_records(executor, size_of(lines));
  executor.for_each(
      "trellis::vertices::lines", columns.rows, KOKKOS_LAMBDA(int i) {
        const TrackAtBeam<float>& line = unsorted(order(min(i, size_of(lines) - 1)));
        columns.set(i, line);
        if (i < size_of(lines)) lines(i) = line;
      });
  return {.rof_table = rof_table,
          .lines = lines,
          .lines_from = columns,
          .first_of_group = order.first,
          .beam = detector.beam,
          .coarseness = max(detector.z0_error / vertexing::fine_z0_error, 1.F)};
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

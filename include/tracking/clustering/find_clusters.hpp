#pragma once

#include <optional>
#include <tracking/clustering/cluster_shape.hpp>
#include <tracking/clustering/connect_pixels.hpp>
#include <tracking/clustering/sort_digits.hpp>

/// From digits to hits.
namespace trellis::detail::inline TRELLIS_TARGET {

/// Makes a hit of each ring of runs in a chunk.
template <class Space>
struct MeasureClusters {
  View<const Digit, Space> digits;
  View<const PixelPlane, Space> planes;
  View<const PixelRun, Space> runs;
  View<const IndexRange, Space> runs_of_chunk;
  View<const int, Space> first_hit_of_chunk;
  std::uint64_t first_id;
  View<Hit, Space> hits;

  KOKKOS_FUNCTION void operator()(int chunk) const {
    const IndexRange own = runs_of_chunk(chunk);
    for (int run = own.begin, hit = first_hit_of_chunk(chunk); run < own.end; ++run) {
      if constexpr (!like_gpu<Space>) prefetch_ahead(run, own.end, hit);
      if (runs(run).parent != run) continue;
      const Digit& first = digits(runs(run).first_digit);
      ClusterShape shape;
      for_each_run(run, [&](const PixelRun& part) {
        const std::int64_t key = part.begin - runs(run).begin + first.pixel.row;
        shape.add(static_cast<int>(key >> row_bits), static_cast<std::uint16_t>(key) - first.pixel.row, part.length);
      });
      if (first.charge > 0) weigh(run, first.pixel, shape);
      hits(hit) = shape.hit(first_id + hit, first, planes(first.pixel.module));
      ++hit;
    }
  }

  /// A CPU would otherwise spend half its time waiting for the modules.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_ahead(int run, int end, int hit) const {
    constexpr int ahead = 24;  // runs or hits; far enough to hide the delay of memory
    if (run + 3 * ahead < end) prefetch(&runs(run + 3 * ahead));
    if (run + 2 * ahead < end) prefetch(&digits(runs(run + 2 * ahead).first_digit));
    if (run + ahead < end) prefetch_whole(planes(digits(runs(run + ahead).first_digit).pixel.module));
    if (hit + ahead < size_of(hits)) prefetch(&hits(hit + ahead));
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_run(int first, Visit visit) const {
    int run = first;
    do {
      visit(runs(run));
      run = runs(run).next;
    } while (run != first);
  }

  KOKKOS_FORCEINLINE_FUNCTION void weigh(int first, const Pixel& origin, ClusterShape& shape) const {
    float least = huge;
    for_each_run(first, [&](const PixelRun& part) {
      for (int i = part.first_digit; i < part.first_digit + part.length; ++i) {
        const Digit& digit = digits(i);
        shape.charge += digit.charge;
        shape.columns.charge_sum += digit.charge * static_cast<float>(digit.pixel.column - origin.column);
        shape.rows.charge_sum += digit.charge * static_cast<float>(digit.pixel.row - origin.row);
        least = min(least, digit.charge);
      }
    });
    if (least == 0) shape.charge = 0;
  }
};

template <class Space>
struct ClusteringInput {
  View<const Digit, Space> digits;
  PixelMask<Space> mask;
  View<const PixelPlane, Space> planes;
  std::uint64_t first_id;
};

/// Gives nothing, and frees what it took, unless the digits are valid, distinct and in order.
template <class Space>
std::optional<View<Hit, Space>> cluster_sorted(Executor<Space>& executor, const ClusteringInput<Space>& input,
                                               DigitCounters& counters) {
  using Connect = ConnectPixels<Space>;
  WorkspaceScope scope{executor.workspace};
  const int count = size_of(input.digits), chunks = (count + Connect::chunk_digits - 1) / Connect::chunk_digits;
  const Connect connect{.digits = input.digits,
                        .mask = input.mask,
                        .runs = allocate<PixelRun>(executor, count),
                        .runs_of_chunk = allocate<IndexRange>(executor, chunks),
                        .clusters_of_chunk = allocate_padded<int>(executor, chunks),
                        .tally = filled(executor, 1, ConnectionTally{})};
  executor.for_each("trellis::clusters::connect", chunks, connect);
  const ConnectionTally tally = read(executor, connect.tally);
  if (tally.needs_sort != 0) return std::nullopt;
  counters.masked = tally.masked;

  const std::int64_t clusters = exclusive_scan(executor, connect.clusters_of_chunk).get();
  const MeasureClusters<Space> measure{.digits = input.digits,
                                       .planes = input.planes,
                                       .runs = connect.runs,
                                       .runs_of_chunk = connect.runs_of_chunk,
                                       .first_hit_of_chunk = connect.clusters_of_chunk,
                                       .first_id = input.first_id,
                                       .hits = allocate<Hit>(executor, clusters)};
  executor.for_each("trellis::clusters::measure", chunks, measure);
  scope.keep();
  return measure.hits;
}

/// Most readouts give their digits in order, so the sort comes only after a first try has shown the need for it.
template <class Space>
View<Hit, Space> find_clusters(Executor<Space>& executor, ClusteringInput<Space> input, DigitCounters& counters) {
  counters = {.digits = size_of(input.digits)};
  if (const auto hits = cluster_sorted(executor, input, counters)) return *hits;
  input.digits = sort_digits(executor, input.digits, input.mask, counters);
  return cluster_sorted(executor, input, counters).value();
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

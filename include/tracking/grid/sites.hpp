#pragma once

#include <tracking/detail/sort.hpp>
#include <tracking/hit_source.hpp>
#include <tracking/propagation/measurement.hpp>
#include <tracking/time/schedule.hpp>

/// The hits of a batch, sorted by slice, grid cell and coordinates. That order, and so every later result, is the
/// same however the input's rows were ordered.
namespace trellis::detail {

/// A hit, about the beam line.
struct Site {
  Measurement<float> measurement;
  float turn;  ///< azimuth over 2 pi, in [0, 1)
  int slice;
  int layer;

  [[nodiscard]] KOKKOS_FUNCTION const Point<float>& position() const { return measurement.position; }
};

enum class Claim : std::uint8_t { free, taken, taken_as_first };

struct Sites {
  Array<Site> sites;
  Array<int> inputs;  ///< index in the caller's hits
  Array<std::uint64_t> ids;
  Array<Claim> claims;
  Array<int> first_of_cell;

  KOKKOS_FUNCTION const Site& operator()(int index) const { return sites(index); }
  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_of(sites); }
  [[nodiscard]] KOKKOS_FUNCTION bool is_free(int index) const { return claims(index) == Claim::free; }
};

KOKKOS_FORCEINLINE_FUNCTION float turn_of(float x, float y) {
  constexpr float almost_one = 0.999999F;
  return clamp(azimuth_of(x, y) * (0.5F / pi) + 0.5F, 0, almost_one);
}

KOKKOS_INLINE_FUNCTION Measurement<float> measurement_of(const Hit& hit, const Surface& layer, const Beam& beam) {
  const auto error = [&](float own, float typical) {
    const float sigma = max(own > 0 ? own : typical, float{finest_resolution});
    return layer.alignment_error > 0 ? sqrt(square(sigma) + square(layer.alignment_error)) : sigma;
  };
  const float sigma_u = error(hit.sigma_u, layer.sigma_u), sigma_v = error(hit.sigma_v, layer.sigma_v);
  const Point<float> position{hit.x - beam.x, hit.y - beam.y, hit.z};
  const auto [sine, cosine] = SineCosine{hit.alpha};
  if (layer.disk) return {position, {sigma_u * cosine, sigma_u * sine, 0}, {-sigma_v * sine, sigma_v * cosine, 0}};
  if (hit.stereo == 0) return {position, {-sigma_u * sine, sigma_u * cosine, 0}, {0, 0, sigma_v}};
  const auto [tilt, upright] = SineCosine{hit.stereo};
  return {position,
          {-sigma_u * upright * sine, sigma_u * upright * cosine, sigma_u * tilt},
          {sigma_v * tilt * sine, -sigma_v * tilt * cosine, sigma_v * upright}};
}

struct Arrival {
  float turn;
  int input, slice;
};

template <class UserHit>
struct ByCoordinates {
  const UserHit* hits;
  Array<Arrival> arrivals;

  KOKKOS_FUNCTION bool operator()(int first, int second) const {
    if (arrivals(first).turn != arrivals(second).turn) return arrivals(first).turn < arrivals(second).turn;
    const Hit& a = HitAccess<UserHit>::get(hits[arrivals(first).input]);
    const Hit& b = HitAccess<UserHit>::get(hits[arrivals(second).input]);
    if (a.z != b.z) return a.z < b.z;
    if (a.x != b.x) return a.x < b.x;
    if (a.y != b.y) return a.y < b.y;
    return a.id != b.id ? a.id < b.id : arrivals(first).input < arrivals(second).input;
  }
};

template <class Space, class UserHit>
Sites load_sites(Executor<Space>& executor, const Layout& layout, const Schedule& schedule, const UserHit* hits,
                 const Array<int>& order) {
  const int count = schedule.hits;
  const Sites loaded{executor.template array<Site>(count), executor.template array<int>(count),
                     executor.template array<std::uint64_t>(count), executor.template array<Claim>(count),
                     executor.template array<int>(schedule.cells + 1)};
  const typename Executor<Space>::Scope scope{executor};
  const Array<Arrival> arrivals = executor.template array<Arrival>(count);
  const Array<int> cells = executor.template array<int>(count);
  const Array<Slice> slices = schedule.slices;
  executor.for_each(
      "trellis::hits::bin", count, KOKKOS_LAMBDA(int i) {
        const int index = partition_point({0, size_of(slices)}, [&](int slice) { return slices(slice).hits.end <= i; });
        const Slice& slice = slices(index);
        const int input = order(slice.first_input + i - slice.hits.begin);
        const Hit& hit = HitAccess<UserHit>::get(hits[input]);
        const float x = hit.x - layout.beam.x, y = hit.y - layout.beam.y;
        const float turn = turn_of(x, y);
        const int row = slice.row_of(layout.surfaces(slice.layer).disk ? sqrt(square(x) + square(y)) : hit.z);
        cells(i) = slice.first_cell + row * slice.columns + static_cast<int>(turn * static_cast<float>(slice.columns));
        arrivals(i) = {turn, input, index};
      });
  const Buckets sorted = sort_into_buckets(executor, cells, schedule.cells, ByCoordinates<UserHit>{hits, arrivals});
  executor.for_each(
      "trellis::hits::load", count, KOKKOS_LAMBDA(int i) {
        const Arrival arrival = arrivals(sorted.order(i));
        const Hit& hit = HitAccess<UserHit>::get(hits[arrival.input]);
        loaded.sites(i) = {measurement_of(hit, layout.surfaces(hit.layer), layout.beam), arrival.turn, arrival.slice,
                           hit.layer};
        loaded.inputs(i) = arrival.input;
        loaded.ids(i) = hit.id;
        loaded.claims(i) = Claim::free;
        if (i == 0) return;
        // A hit given twice would give its track twice.
        const Arrival before = arrivals(sorted.order(i - 1));
        if (before.turn != arrival.turn || before.slice != arrival.slice) return;
        const Hit& other = HitAccess<UserHit>::get(hits[before.input]);
        if (other.x == hit.x && other.y == hit.y && other.z == hit.z) loaded.claims(i) = Claim::taken;
      });
  using Memory = typename Space::memory_space;
  executor.template copy<Memory, Memory>(loaded.first_of_cell.data(), sorted.first.data(), sorted.first.size());
  return loaded;
}

}  // namespace trellis::detail

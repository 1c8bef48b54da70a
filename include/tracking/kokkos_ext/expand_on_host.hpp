#pragma once

#include <algorithm>
#include <array>
#include <tracking/kokkos_ext/buffer.hpp>
#include <tracking/kokkos_ext/emitter.hpp>

/// `expand` on a CPU.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A search over a range of sources. With its type hidden, all expansions of one T share the code about it, and every
/// run of it is the same machine code, which rounds alike and agrees on every cut.
template <class T>
struct HostSearch {
  const void* search;
  void (*run)(const void* search, int begin, int end, Emitter<T>& emit);

  template <class Search>
  static void run_range(const void* __restrict__ search, int begin, int end, Emitter<T>& result) {
    Emitter<T> emit = result;
    for (int source = begin; source < end; ++source) (*static_cast<const Search*>(search))(source, emit);
    result = emit;
  }
};

/// One run suffices if the free memory behind the output does.
template <class T, class Space>
void expand_in_order(Executor<Space>& executor, const char* label, int sources, HostSearch<T> search,
                     Buffer<T, Space>& output) {
  const int first = output.size();
  for (bool fits = false; !fits;) {
    const View<T, Space> room = output.room();
    Emitter<T> emit{room.data(), first, size_of(room)};
    executor.for_each(label, 1, [&](int) { search.run(search.search, 0, sources, emit); });
    fits = emit.next <= emit.end;
    output.resize(emit.next);
  }
}

/// Each part of the sources fills a slice of the far half of the free memory, and is then copied to its place. A part
/// that did not fit is searched again.
template <class T, class Space>
void expand_in_parts(Executor<Space>& executor, const char* label, int sources, HostSearch<T> search,
                     Buffer<T, Space>& output) {
  constexpr int most_parts = 1024, parts_per_thread = 16;
  const int first = output.size(), parts = std::min({sources, most_parts, parts_per_thread * executor.threads()});
  const auto run = [&](int part, Emitter<T> emit) {
    const auto first_source = [&](int of) { return static_cast<int>(std::int64_t{sources} * of / parts); };
    search.run(search.search, first_source(part), first_source(part + 1), emit);
    return emit.next;
  };
  const std::int64_t slice = (size_of(output.room()) - first) / 2 / parts;
  T* const slices = output.room().data() + first + slice * parts;
  std::array<std::int64_t, most_parts + 1> offsets{};
  executor.for_each(label, parts, [&](int part) { offsets[part + 1] = run(part, {slices + slice * part, 0, slice}); });
  for (int part = 0; part < parts; ++part) offsets[part + 1] += offsets[part];

  const bool has_room = offsets[parts] <= slice * parts;
  if (!has_room) output.resize(first + offsets[parts]);
  T* const place = output.view().data() + first;
  executor.for_each("trellis::place", parts, [&](int part) {
    const std::int64_t count = offsets[part + 1] - offsets[part];
    if (has_room && count <= slice) {
      std::copy_n(slices + slice * part, count, place + offsets[part]);
    } else if (count > 0) {
      run(part, {place + offsets[part], 0, count});
    }
  });
  output.resize(first + offsets[parts]);
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

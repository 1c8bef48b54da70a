#pragma once

#include <tracking/kokkos_ext/expand_on_gpu.hpp>
#include <tracking/kokkos_ext/expand_on_host.hpp>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/kokkos_ext/scan.hpp>

/// How a stage makes output of unknown size.
namespace trellis::detail::inline TRELLIS_TARGET {

/// One that does little for each source, and says so.
template <class Search>
concept LightSearch = Search::is_light;

/// Appends to `output` what `search(source, emit)` emits for each source, in the order of the sources. A search may run
/// twice, and must then do the same again. `Shape` is that of a GPU's tiles.
template <class Shape = UsualTiles, class T, class Space, class Search>
void expand_into(Executor<Space>& executor, const char* label, int sources, const Search& search,
                 Buffer<T, Space>& output) {
  if (sources == 0) return;
  if constexpr (like_gpu<Space>) {
    expand_on_gpu<Shape>(executor, label, sources, search, output);
  } else {
    const HostSearch<T> hidden{&search, HostSearch<T>::template run_range<Search>};
    if constexpr (!is_sequential<Space>) {
      const int fewest = LightSearch<Search> ? few_indices : 2;
      if (executor.threads() > 1 && sources >= fewest) return expand_in_parts(executor, label, sources, hidden, output);
    }
    expand_in_order(executor, label, sources, hidden, output);
  }
}

/// The same into a new View.
template <class T, class Space, class Search>
View<T, Space> expand(Executor<Space>& executor, const char* label, int sources, const Search& search) {
  Buffer<T, Space> output{executor};
  expand_into(executor, label, sources, search, output);
  return output.view();
}

template <class Predicate>
struct EmitIndexIf {
  using Chunk = FixedChunks<8>;  // a GPU then has fewer tiles to put in order
  static constexpr bool is_light = true;

  Predicate predicate;
  int count;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int chunk, Emitter<int>& emit) const {
    for (IndexRange rest = Chunk{count}[chunk]; !rest.empty(); ++rest.begin)
      emit.when(predicate(rest.begin), rest.begin);
  }
};

/// The indices below `count` that satisfy `predicate`, in order.
template <class Space, class Predicate>
View<int, Space> indices_where(Executor<Space>& executor, const char* label, int count, const Predicate& predicate) {
  using Search = EmitIndexIf<Predicate>;
  return expand<int>(executor, label, typename Search::Chunk{count}.count(), Search{predicate, count});
}

/// A predicate: whether the element at an index has a value.
template <class T, class Space>
struct Equals {
  View<const T, Space> elements;
  T value;
  KOKKOS_FUNCTION bool operator()(int index) const { return elements(index) == value; }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

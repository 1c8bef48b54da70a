#pragma once

#include <cstddef>
#include <functional>

namespace trellis::io {

using Task = std::function<void(std::size_t)>;

/// Calls `work(i)` for each i below `count`, on up to `threads` threads, and before it `prepare(i)`, which runs for one
/// i at a time and in order. It throws the exception of the lowest i, as a plain loop would.
void parallel_for(int threads, std::size_t count, const Task& work, const Task& prepare = {});

/// How many pieces of at most `size` items hold `count` items.
constexpr std::size_t count_pieces(std::size_t count, std::size_t size) { return (count + size - 1) / size; }

/// One of those pieces of a span.
template <class Span>
Span piece_of(Span items, std::size_t piece, std::size_t size) {
  const Span rest = items.subspan(piece * size);
  return rest.size() > size ? rest.first(size) : rest;
}

}  // namespace trellis::io

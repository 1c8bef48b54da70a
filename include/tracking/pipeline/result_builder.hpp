#pragma once

#include <tracking/kokkos_ext/pin.hpp>
#include <tracking/result.hpp>
#include <utility>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A vector that is written in place. It keeps its old elements until it is trimmed, since to initialise new ones would
/// take longer than a GPU needs to fill them.
template <class T>
class OutputBuffer {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Lengthens it, and returns the new part.
  template <class Space>
  T* extend(std::size_t count) {
    size_ += count;
    if (size_ > values_.capacity()) {
      pin_.reset();
      values_.reserve(size_ + size_ / 2);
      pin_ = pin<Space>(values_.data(), values_.capacity() * sizeof(T));
    }
    if (size_ > values_.size()) values_.resize(size_);
    return values_.data() + size_ - count;
  }

  /// Counts elements that are kept elsewhere.
  void skip(std::size_t count) { size_ += count; }

  void shorten_to(std::size_t size) { size_ = size; }

  /// Swaps its storage with a vector's; `take_back` must come before it is used again.
  void lend(std::vector<T>& to) {
    values_.resize(size_);
    values_.swap(to);
  }

  void take_back(std::vector<T>& from) {
    if (from.capacity() > 0) values_.swap(from);
    size_ = 0;
  }

 private:
  std::vector<T> values_;
  std::size_t size_ = 0;
  Pin pin_;
};

/// A Result in the making, which keeps its storage from one input to the next.
class ResultBuilder {
 public:
  Result result;  ///< without its tracks and their hits, until it is finished
  OutputBuffer<Track> tracks;
  OutputBuffer<std::uint64_t> hit_ids;

  void clear() {
    tracks.take_back(result.tracks);
    hit_ids.take_back(result.hit_ids);
    result.clear();
  }

  /// Notes how far the result has come, before a batch that may not fit in memory.
  void save() {
    saved_ = {.tracks = tracks.size(),
              .hit_ids = hit_ids.size(),
              .vertices = result.vertices.size(),
              .seed_vertices = result.seed_vertices.size()};
    saved_counters_ = result.counters;
  }

  /// Takes back all that was added since `save`.
  void roll_back() {
    tracks.shorten_to(saved_.tracks);
    hit_ids.shorten_to(saved_.hit_ids);
    result.vertices.resize(saved_.vertices);
    result.seed_vertices.resize(saved_.seed_vertices);
    result.counters = saved_counters_;
  }

  const Result& finish() {
    tracks.lend(result.tracks);
    hit_ids.lend(result.hit_ids);
    return result;
  }

 private:
  struct Sizes {
    std::size_t tracks, hit_ids, vertices, seed_vertices;
  };

  Sizes saved_{};
  Counters saved_counters_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <cstdlib>
#include <io/sample.hpp>
#include <memory>
#include <span>
#include <tracking/result.hpp>
#include <vector>

namespace trellis::reco {

/// What some hits cover. The times are those at which their frames start, in ns.
struct Extent {
  std::int64_t first = end_of_time, last = start_of_time;
  LayerMask layers = 0;

  void add(const Extent& other);
};

/// Consecutive rows of a sample, in storage that is used again and again. All threads read and survey them, so that
/// no later step has to look at each.
class Portion {
 public:
  Portion(std::size_t capacity, const Geometry& geometry, int threads);

  /// Replaces the hits by the reader's next.
  void read(io::SampleReader& reader);

  [[nodiscard]] std::span<const Hit> hits() const { return {storage_.get() + room_, size_}; }
  [[nodiscard]] bool is_last() const { return size_ < capacity_; }
  [[nodiscard]] Extent extent() const;

  /// How many earlier hits `after` can take.
  [[nodiscard]] std::size_t room() const { return room_; }
  /// Copies hits in front of its own, and returns both.
  std::span<const Hit> after(std::span<const Hit> earlier);
  /// Appends the hits whose frames start at a time or later.
  void copy_from(std::int64_t time, std::vector<Hit>& to) const;

 private:
  std::size_t capacity_, room_, size_ = 0;  ///< hits
  std::vector<Layer> layers_;
  int threads_;
  std::unique_ptr<Hit, decltype(&std::free)> storage_;
  std::vector<Extent> pieces_;
};

}  // namespace trellis::reco

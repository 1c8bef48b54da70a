#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace trellis::io {

/// Looks for a repeat among ids. It keeps runs of consecutive ones, so those that count the hits take next to no
/// memory.
class IdSet {
 public:
  void add(std::uint64_t id) {
    if (runs_.size() > merged_ && id != 0 && id - 1 == runs_.back().last) {
      runs_.back().last = id;
    } else {
      add_run({id, id});
    }
  }

  /// Adds all ids of another set, which is quick if that was asked for its repeat.
  void add(const IdSet& other);

  /// The smallest id that was added twice.
  std::optional<std::uint64_t> find_repeat();

 private:
  struct Run {
    std::uint64_t first, last;
  };

  void add_run(Run run);
  void note_repeat(std::uint64_t id);
  void merge();

  std::vector<Run> runs_;
  std::size_t merged_ = 0;  ///< the first so many are in order, with gaps between them
  std::optional<std::uint64_t> repeat_;
};

}  // namespace trellis::io

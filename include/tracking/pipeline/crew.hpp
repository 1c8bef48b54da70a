#pragma once

#include <future>
#include <span>
#include <vector>

namespace trellis::detail {

/// Engines that work side by side, each on a host thread.
template <class Engine>
struct Crew {
  std::span<Engine> engines;

  [[nodiscard]] int size() const { return static_cast<int>(engines.size()); }

  /// Calls `work(number, engine)` for the first `count`, and waits for them.
  template <class Work>
  void share(int count, const Work& work) const {
    std::vector<std::future<void>> others;
    for (int number = 1; number < count; ++number)
      others.push_back(std::async(std::launch::async, [&, number] { work(number, engines[number]); }));
    work(0, engines[0]);
    for (std::future<void>& other : others) other.get();
  }
};

}  // namespace trellis::detail

#pragma once

#include <mutex>
#include <optional>
#include <tracking/pipeline/draft.hpp>
#include <utility>
#include <vector>

namespace trellis::detail {

/// Joins the parts that threads hand in, in the order of their numbers, while the other threads work on.
class Collector {
 public:
  /// `spares` keeps the parts' storage from one input to the next.
  Collector(Result& whole, std::vector<Draft>& spares, std::size_t parts)
      : whole_{whole}, spares_{spares}, waiting_(parts) {}

  Draft blank() {
    const std::scoped_lock lock{mutex_};
    if (spares_.empty()) return {};
    Draft part = std::move(spares_.back());
    spares_.pop_back();
    return part;
  }

  void hand_in(std::size_t number, Draft part) {
    std::unique_lock lock{mutex_};
    waiting_[number] = std::move(part);
    // Whoever takes the next part is the only one to append until it has moved `next_` on.
    for (; next_ < waiting_.size() && waiting_[next_]; ++next_) {
      Draft due = *std::exchange(waiting_[next_], std::nullopt);
      lock.unlock();
      whole_.append(due.finish());
      due.clear();
      lock.lock();
      spares_.push_back(std::move(due));
    }
  }

 private:
  Result& whole_;
  std::vector<Draft>& spares_;
  std::vector<std::optional<Draft>> waiting_;
  std::size_t next_ = 0;
  std::mutex mutex_;
};

}  // namespace trellis::detail

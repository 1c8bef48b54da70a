#pragma once

#include <mutex>
#include <optional>
#include <tracking/pipeline/result_builder.hpp>
#include <utility>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Joins the parts that threads hand in, in the order of their numbers, while the other threads work on.
class OrderedMerger {
 public:
  /// `spares` keeps the parts' storage from one input to the next.
  OrderedMerger(Result& whole, std::vector<ResultBuilder>& spares, std::size_t parts)
      : whole_{whole}, spares_{spares}, waiting_(parts) {}

  ResultBuilder empty_part() {
    const std::scoped_lock lock{mutex_};
    if (spares_.empty()) return {};
    ResultBuilder part = std::move(spares_.back());
    spares_.pop_back();
    return part;
  }

  void hand_in(std::size_t number, ResultBuilder part) {
    std::unique_lock lock{mutex_};
    waiting_[number] = std::move(part);
    // Whoever takes the next part is the only one to append until it has moved `next_` on.
    for (; next_ < waiting_.size() && waiting_[next_]; ++next_) {
      ResultBuilder due = *std::exchange(waiting_[next_], std::nullopt);
      lock.unlock();
      whole_.append(due.finish());
      due.clear();
      lock.lock();
      spares_.push_back(std::move(due));
    }
  }

 private:
  Result& whole_;
  std::vector<ResultBuilder>& spares_;
  std::vector<std::optional<ResultBuilder>> waiting_;
  std::size_t next_ = 0;
  std::mutex mutex_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

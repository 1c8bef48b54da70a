#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <tracking/kokkos_ext/allocation.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// A View that can grow: the owner of every size that is not known before a kernel has run. While it is the latest
/// allocation of its workspace it grows in place.
template <class T, class Space>
class Buffer {
 public:
  explicit Buffer(Executor<Space>& executor, int capacity = 0)
      : executor_{&executor}, data_{allocate<T>(executor, capacity).data()}, capacity_{capacity} {}

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int capacity() const { return capacity_; }
  /// Valid until the buffer grows.
  [[nodiscard]] View<T, Space> view() const { return first(size_); }

  /// The buffer and the free memory behind it. A kernel may fill this, and `resize` then keeps what it wrote.
  [[nodiscard]] View<T, Space> room() const {
    const std::size_t bytes = executor_->workspace.room(memory(), capacity_ * sizeof(T));
    return first(std::min<std::size_t>(bytes / sizeof(T), std::numeric_limits<int>::max()));
  }

  void reserve(std::int64_t capacity) {
    if (capacity <= capacity_) return;
    if (capacity <= size_of(room())) {
      executor_->workspace.grow(memory(), capacity_ * sizeof(T), capacity * sizeof(T));
    } else {
      using Memory = typename Space::memory_space;
      T* const larger = allocate<T>(*executor_, capacity).data();
      executor_->template copy<Memory, Memory>(larger, data_, size_);
      data_ = larger;
    }
    capacity_ = static_cast<int>(capacity);
  }

  void resize(std::int64_t size) {
    reserve(size);
    size_ = static_cast<int>(size);
  }

 private:
  [[nodiscard]] View<T, Space> first(std::size_t count) const { return View<T, Space>(data_, count); }
  [[nodiscard]] const std::byte* memory() const { return reinterpret_cast<const std::byte*>(data_); }

  Executor<Space>* executor_;
  T* data_;
  int size_ = 0, capacity_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

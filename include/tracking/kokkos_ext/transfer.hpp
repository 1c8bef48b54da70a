#pragma once

#include <span>
#include <tracking/kokkos_ext/allocation.hpp>
#include <type_traits>
#include <vector>

/// Moves values between the host and an executor's memory.
namespace trellis::detail::inline TRELLIS_TARGET {

/// A GPU's copies between memories wait for all earlier ones, also those of other trackers' hits and tracks. So a
/// kernel copies the many small tables, to or from pinned memory.
template <class Word>
struct CopyWords {
  const Word* from;
  Word* to;

  KOKKOS_FUNCTION void operator()(int i) const { to[i] = from[i]; }
};

template <class T, class Space>
void copy_by_kernel(const Executor<Space>& executor, T* to, const T* from, std::size_t count) {
  using Word = std::conditional_t<alignof(T) % sizeof(int) == 0, int, char>;
  constexpr std::size_t most = std::numeric_limits<int>::max();  // words of a launch
  for (std::size_t first = 0, words = count * sizeof(T) / sizeof(Word); first < words; first += most) {
    executor.for_each(
        "trellis::copy", static_cast<int>(std::min(most, words - first)),
        CopyWords<Word>{reinterpret_cast<const Word*>(from) + first, reinterpret_cast<Word*>(to) + first});
  }
}

template <class T, class Space>
void upload_to(Executor<Space>& executor, T* to, const std::vector<T>& host) {
  constexpr std::size_t most_staged = 16 << 20;  // bytes; pinned memory is scarce
  Workspace<PinnedSpace>& staging = executor.pinned_staging;
  if (const std::size_t bytes = host.size() * sizeof(T);
      like_gpu<Space> && bytes > 0 && staging.used() + bytes <= most_staged) {
    const void* const staged = std::memcpy(staging.allocate(bytes), host.data(), bytes);
    if constexpr (like_gpu<Space>) copy_by_kernel(executor, to, static_cast<const T*>(staged), host.size());
  } else {
    executor.template copy<typename Space::memory_space, Kokkos::HostSpace>(to, host.data(), host.size());
  }
}

template <class T, class Space>
View<T, Space> upload(Executor<Space>& executor, const std::vector<T>& host) {
  View<T, Space> values = allocate<T>(executor, host.size());
  upload_to(executor, values.data(), host);
  return values;
}

/// Uploads several small tables in one launch, where they come to lie one behind the other.
template <class Space>
class JointUpload {
 public:
  explicit JointUpload(Executor<Space>& executor) : executor_{executor} {}

  /// No kernel may read the View before `send`.
  template <class T>
  View<T, Space> operator()(const std::vector<T>& host) {
    constexpr std::size_t small = 1 << 16, largest_gap = 63;  // bytes; the second is the workspace's rounding
    const std::span<const std::byte> own = std::as_bytes(std::span{host});
    if (!like_gpu<Space> || own.empty() || own.size() > small) return upload(executor_, host);
    View<T, Space> values = allocate<T>(executor_, host.size());
    auto* const place = reinterpret_cast<std::byte*>(values.data());
    const auto offset = [&] {
      return reinterpret_cast<std::uintptr_t>(place) - reinterpret_cast<std::uintptr_t>(first_);
    };
    if (offset() - bytes_.size() > largest_gap) {
      send();
      first_ = place;
    }
    bytes_.resize(offset());
    bytes_.insert(bytes_.end(), own.begin(), own.end());
    return values;
  }

  void send() {
    upload_to(executor_, first_, bytes_);
    bytes_.clear();
  }

 private:
  Executor<Space>& executor_;
  std::byte* first_ = nullptr;
  std::vector<std::byte> bytes_;
};

/// The values of a View where the host can read them, until the next transfer. This waits for the executor.
template <class T, class Space>
std::span<const T> on_the_host(Executor<Space>& executor, const View<T, Space>& values) {
  if constexpr (like_gpu<Space>) {
    auto* const host =
        reinterpret_cast<std::remove_const_t<T>*>(executor.pinned_staging.allocate(values.size() * sizeof(T)));
    copy_by_kernel<std::remove_const_t<T>>(executor, host, values.data(), values.size());
    executor.wait();
    executor.pinned_staging.release({});
    return {host, values.size()};
  } else {
    return {values.data(), values.size()};
  }
}

/// Appends a View to a vector.
template <class T, class Space>
void download(Executor<Space>& executor, const View<T, Space>& values, std::vector<std::remove_const_t<T>>& host) {
  const std::span<const T> arrived = on_the_host(executor, values);
  host.insert(host.end(), arrived.begin(), arrived.end());
}

/// The first value of a View.
template <class T, class Space>
[[nodiscard]] std::remove_const_t<T> read(Executor<Space>& executor, const View<T, Space>& values) {
  return on_the_host(executor, values)[0];
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

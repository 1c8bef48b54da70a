#pragma once

#include <Kokkos_Core.hpp>
#include <cstring>
#include <limits>
#include <span>
#include <tracking/detail/arena.hpp>
#include <tracking/detail/array.hpp>
#include <tracking/detail/compatibility.hpp>
#include <tracking/detail/lanes.hpp>
#include <vector>

namespace trellis::detail {

template <class Space>
using RealOn = std::conditional_t<on_host<Space>, Wide, float>;

/// An execution space instance and its working memory: all that a stage needs in order to run kernels.
template <class Space>
struct Executor {
  using Memory = typename Space::memory_space;

  Space space;
  Arena<Memory> arena;
  Arena<PinnedSpace> landing{};  ///< where downloads from a GPU arrive

  /// Frees, at its end, the arrays made during its life.
  class Scope {
   public:
    explicit Scope(Executor& executor) : arena_{&executor.arena}, mark_{arena_->mark()} {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { arena_->release(mark_); }
    /// Leaves the arrays made so far to the enclosing scope.
    void keep() { mark_ = arena_->mark(); }

   private:
    Arena<Memory>* arena_;
    typename Arena<Memory>::Mark mark_;
  };

  template <class Body>
  void for_each(const char* label, int count, const Body& body) const {
    if (count == 0) return;
    if constexpr (on_host<Space>) {
      // One collision can have a hundred times the work per hit of the next.
      Kokkos::RangePolicy<Space, Kokkos::IndexType<int>, Kokkos::Schedule<Kokkos::Dynamic>> policy(space, 0, count);
      Kokkos::parallel_for(label, policy, body);
    } else {
      const Kokkos::RangePolicy<Space, Kokkos::IndexType<int>> policy(space, 0, count);
      Kokkos::parallel_for(
          label, Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight), body);
    }
  }

  /// For a large body that takes its own address: a GPU would give every thread a copy of it.
  template <class Body>
  void for_each_shared(const char* label, int count, const Body& body) {
    if constexpr (on_host<Space>) {
      for_each(label, count, body);
    } else {
      const Array<Body> shared = array<Body>(1);
      copy<Memory, Kokkos::HostSpace>(shared.data(), &body, 1);
      for_each(label, count, Shared<Body>{shared.data()});
    }
  }

  /// Uninitialised.
  template <class T>
  Array<T> array(std::int64_t size) {
    if (size > std::numeric_limits<int>::max()) throw OutOfMemory{};
    return Array<T>(reinterpret_cast<T*>(arena.allocate(size * sizeof(T))), size);
  }

  /// Makes uninitialised arrays. Behind each are zeros, for lanes that read or write on past its end.
  template <class... T>
  void make_padded(int size, Array<T>&... arrays) {
    ((arrays = Array<T>(array<T>(std::int64_t{size} + widest).data(), size)), ...);
    if constexpr (on_host<Space>) (std::fill_n(arrays.data() + size, widest, T{}), ...);
  }

  template <class T>
  Array<T> filled(std::int64_t size, const T& value) {
    const Array<T> values = array<T>(size);
    fill(values, value);
    return values;
  }

  template <class T>
  void fill(const Array<T>& values, const T& value) const {
    if constexpr (is_sequential<Space>) {
      std::fill_n(values.data(), values.size(), value);
    } else {
      for_each("trellis::fill", size_of(values), Fill<T>{values, value});
    }
  }

  /// The size to which `resize` can take an array without moving it.
  template <class T>
  [[nodiscard]] int room(const Array<T>& values) const {
    const std::size_t bytes = arena.room(reinterpret_cast<const std::byte*>(values.data()), values.size() * sizeof(T));
    return static_cast<int>(std::min<std::size_t>(bytes / sizeof(T), std::numeric_limits<int>::max()));
  }

  /// Lengthens an array, keeping its values.
  template <class T>
  void resize(Array<T>& values, std::int64_t size) {
    if (size <= room(values)) {
      arena.grow(values.size() * sizeof(T), size * sizeof(T));
      values = Array<T>(values.data(), size);
    } else {
      const Array<T> larger = array<T>(size);
      copy<Memory, Memory>(larger.data(), values.data(), values.size());
      values = larger;
    }
  }

  template <class T>
  Array<T> upload(const std::vector<T>& host) {
    const Array<T> values = array<T>(host.size());
    copy<Memory, Kokkos::HostSpace>(values.data(), host.data(), host.size());
    return values;
  }

  /// The values of an array where the host can read them, until the next call.
  template <class T>
  std::span<const T> on_the_host(const Array<T>& values) {
    if constexpr (on_host<Space>) {
      return {values.data(), values.size()};
    } else {
      landing.reset();
      T* const host = reinterpret_cast<T*>(landing.allocate(values.size() * sizeof(T)));
      copy<PinnedSpace, Memory>(host, values.data(), values.size());
      wait();
      return {host, values.size()};
    }
  }

  /// Appends an array to a vector.
  template <class T>
  void download(const Array<T>& values, std::vector<T>& host) {
    const std::span<const T> arrived = on_the_host(values);
    host.insert(host.end(), arrived.begin(), arrived.end());
  }

  template <class T>
  [[nodiscard]] T read(const Array<T>& values) {
    return on_the_host(values)[0];
  }

  void wait() const {
    if constexpr (!on_host<Space>) space.fence();
  }

  template <class To, class From, class T>
  void copy(T* to, const T* from, std::size_t count) const {
    if (count == 0) return;
    if constexpr (on_host<Space> && Kokkos::SpaceAccessibility<Space, From>::accessible) {
      std::memcpy(to, from, count * sizeof(T));
    } else {
      using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
      Kokkos::deep_copy(
          space, Kokkos::View<char*, To, Unmanaged>(reinterpret_cast<char*>(to), count * sizeof(T)),
          Kokkos::View<const char*, From, Unmanaged>(reinterpret_cast<const char*>(from), count * sizeof(T)));
    }
  }

  template <class Body>
  struct Shared {
    const Body* __restrict__ body;
    KOKKOS_FUNCTION void operator()(int i) const { (*body)(i); }
  };

  template <class T>
  struct Fill {
    Array<T> values;
    T value;
    KOKKOS_FUNCTION void operator()(int i) const { values(i) = value; }
  };
};

}  // namespace trellis::detail

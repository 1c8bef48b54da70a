#pragma once

#include <tracking/detail/array.hpp>
#include <tracking/detail/lanes.hpp>
#include <utility>

/// A record is a template over Real whose members are Reals, Indices and records. Memory holds Record<float>; these
/// functions move several of those into the lanes of one Record<Real>, and back.
namespace trellis::detail {

/// How many items one call of a kernel takes: on a CPU enough to keep its lanes full, on a GPU one.
template <class Real>
struct Chunks {
  int items, per_lane;

  KOKKOS_FUNCTION static constexpr int size_for(int per_lane) { return width<Real> == 1 ? 1 : per_lane * width<Real>; }
  [[nodiscard]] KOKKOS_FUNCTION int size() const { return size_for(per_lane); }
  [[nodiscard]] KOKKOS_FUNCTION int count() const { return (items + size() - 1) / size(); }
  KOKKOS_FUNCTION Span operator[](int chunk) const {
    // Seeing that a chunk is one item, a GPU's compiler drops the loops over it.
    return {chunk * size(), has_lanes<Real> ? min((chunk + 1) * size(), items) : chunk + 1};
  }
};

/// Calls `visit(0)` to `visit(Count - 1)`, with no loop for the compiler to keep.
template <int Count, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void unrolled(const Visit& visit) {
  if constexpr (Count > 0) {
    unrolled<Count - 1>(visit);
    visit(Count - 1);
  }
}

/// A Real or an Index from as many consecutive numbers. A GPU's memcpy would go byte by byte.
template <class Value, class Number>
KOKKOS_FORCEINLINE_FUNCTION Value load(const Number* from) {
  if constexpr (std::is_same_v<Value, Number>) {
    return *from;
  } else {
    Value value;
    memcpy(static_cast<void*>(&value), from, sizeof value);
    return value;
  }
}

template <class Value, class Number>
KOKKOS_FORCEINLINE_FUNCTION void store(const Value& value, Number* to) {
  if constexpr (std::is_same_v<Value, Number>) {
    *to = value;
  } else {
    memcpy(to, &value, sizeof value);
  }
}

/// The Real, Index or Mask whose lanes are the floats, ints or bools that `value_of(lane)` gives.
template <class Real, class ValueOf>
KOKKOS_FORCEINLINE_FUNCTION auto each(ValueOf value_of) {
  if constexpr (width<Real> == 1) {
    return value_of(0);
  } else {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) TRELLIS_INLINE {
      using Value = decltype(value_of(0));
      using Integers = decltype(Index<Real>::values);
      if constexpr (std::is_same_v<Value, float>) return Real{decltype(Real::values){value_of(Lane)...}};
      if constexpr (std::is_same_v<Value, int>) return Index<Real>{Integers{value_of(Lane)...}};
      if constexpr (std::is_same_v<Value, bool>) return Mask<Real>{Integers{-int{value_of(Lane)}...}};
    }
    (std::make_integer_sequence<int, width<Real>>{});
  }
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Index<Real> lane_numbers() {
  return each<Real>([](int i) { return i; });
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION float sum_of(const Real& terms) {
  float sum = lane(terms, 0);
  for (int i = 1; i < width<Real>; ++i) sum += lane(terms, i);
  return sum;
}

/// The indices from `begin`. Lanes at or beyond `end` repeat the last, so that they hold sound numbers.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Index<Real> consecutive(int begin, int end) {
  return min(lane_numbers<Real>() + begin, Index<Real>{end - 1});
}

/// The bits of the first `count` lanes.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION unsigned first_lanes(int count) {
  return (1U << min(count, int{width<Real>})) - 1;
}

/// Calls `visit(lane)` for each set bit.
template <class Real, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_lane(unsigned lanes, Visit visit) {
  if constexpr (width<Real> == 1) {
    if (lanes != 0) visit(0);
  } else {
    for (; lanes != 0; lanes &= lanes - 1) visit(__builtin_ctz(lanes));
  }
}

/// The numbers at some indices.
template <class Number, class Indices>
KOKKOS_FORCEINLINE_FUNCTION auto gather(const Array<Number>& numbers, const Indices& indices) {
  return each<RealOf<Indices>>([&](int i) { return +numbers(static_cast<unsigned>(lane(indices, i))); });
}

#ifdef TRELLIS_VECTOR_LANES

template <template <class> class Record>
constexpr int words_in() {
  static_assert(sizeof(Record<Lanes>) == width<Lanes> * sizeof(Record<float>), "each member must depend on Real");
  return sizeof(Record<float>) / sizeof(float);
}

/// Records are touched word by word, never as a whole: compilers then keep them in registers, and drop unused words.
template <class Record>
[[gnu::always_inline]] inline auto* words_of(Record& record) {
  if constexpr (std::is_const_v<Record>) {
    return reinterpret_cast<const Word*>(&record);
  } else {
    return reinterpret_cast<Word*>(&record);
  }
}

template <template <class> class Record, class T>
[[gnu::always_inline]] inline Record<Lanes> gather(const T* records, const LaneIndices& indices) {
  constexpr int count = words_in<Record>();
  const auto address = [&](int i, int word) TRELLIS_INLINE {
    return reinterpret_cast<const float*>(
               static_cast<const Record<float>*>(records + static_cast<unsigned>(lane(indices, i)))) +
           word;
  };
  Record<Lanes> record;
  if constexpr (count < 4) {
    unrolled<count>([&](int word) TRELLIS_INLINE {
      words_of(record)[word].values =
          each<Lanes>([&](int i) { return load<float>(reinterpret_cast<const char*>(address(i, word))); }).values;
    });
  } else {
    // The last four words may overlap those before.
    if (count % 4 != 0) load_words(address, count - 4, words_of(record));
    unrolled<count / 4>([&](int block) TRELLIS_INLINE { load_words(address, 4 * block, words_of(record)); });
  }
  return record;
}

/// Writes every lane, to consecutive records.
template <template <class> class Record, class T>
[[gnu::always_inline]] inline void unpack(const Record<Lanes>& record, T* to) {
  constexpr int count = words_in<Record>();
  static_assert(count >= 4);
  const auto address = [&](int i, int word) {
    return reinterpret_cast<float*>(static_cast<Record<float>*>(to + i)) + word;
  };
  if (count % 4 != 0) store_words(words_of(record), count - 4, address);
  unrolled<count / 4>([&](int block) TRELLIS_INLINE { store_words(words_of(record), 4 * block, address); });
}

template <template <class> class Record>
[[gnu::always_inline]] inline Record<float> lane(const Record<Lanes>& record, int index) {
  Record<float> one;
  unrolled<words_in<Record>()>([&](int word) TRELLIS_INLINE {
    memcpy(reinterpret_cast<float*>(&one) + word, reinterpret_cast<const float*>(words_of(record) + word) + index,
           sizeof(float));
  });
  return one;
}

template <template <class> class Record>
[[gnu::always_inline]] inline Record<Lanes> select(LaneMask mask, const Record<Lanes>& yes, const Record<Lanes>& no) {
  Record<Lanes> chosen;
  unrolled<words_in<Record>()>([&](int word) TRELLIS_INLINE {
    words_of(chosen)[word].values =
        select(mask, Lanes{words_of(yes)[word].values}, Lanes{words_of(no)[word].values}).values;
  });
  return chosen;
}

template <template <class> class Record>
[[gnu::always_inline]] inline Record<Lanes> permuted(const Record<Lanes>& record, LaneIndices from) {
  Record<Lanes> moved;
  unrolled<words_in<Record>()>([&](int word) TRELLIS_INLINE {
    words_of(moved)[word].values = permuted(Lanes{words_of(record)[word].values}, from).values;
  });
  return moved;
}

#endif

template <template <class> class Record, class T>
KOKKOS_FORCEINLINE_FUNCTION Record<float> gather(const T* records, int index) {
  return records[index];
}

template <template <class> class Record, class T, class Indices>
KOKKOS_FORCEINLINE_FUNCTION Record<RealOf<Indices>> gather(const Array<T>& records, const Indices& indices) {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  for (int i = 0; i < width<RealOf<Indices>>; ++i) records(lane(indices, i));
#endif
  return gather<Record>(records.data(), indices);
}

template <template <class> class Record, class T>
KOKKOS_FORCEINLINE_FUNCTION void unpack(const Record<float>& record, T* to) {
  static_cast<Record<float>&>(*to) = record;
}

template <class Value>
KOKKOS_FORCEINLINE_FUNCTION const Value& permuted(const Value& value, int /*from*/) {
  return value;
}

}  // namespace trellis::detail

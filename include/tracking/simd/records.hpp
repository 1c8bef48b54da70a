#pragma once

#include <bit>
#include <numeric>
#include <tracking/simd/memory.hpp>
#include <tracking/simd/transpose.hpp>

/// A record is a template over Real whose members are Reals, Indices and records. Memory holds Record<float>; these
/// functions move several of those into the lanes of one Record<Real>, and back.
namespace trellis::detail::inline TRELLIS_TARGET {

#ifdef TRELLIS_VECTOR_LANES

template <template <class> class Record>
constexpr int words_in() {
  static_assert(sizeof(Record<SimdFloat>) == native_width * sizeof(Record<float>), "each member must depend on Real");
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

/// The records that begin at `start_of(lane)`.
template <template <class> class Record, class Real, class StartOf>
[[gnu::always_inline]] inline Record<Real> gather_from(StartOf start_of) {
  constexpr int count = words_in<Record>();
  const auto address = [&](int i, int word)
                           TRELLIS_INLINE { return reinterpret_cast<const float*>(start_of(i)) + word; };
  Record<SimdFloat> record;
  if constexpr (count < 4) {
    unrolled<count>([&](int word) TRELLIS_INLINE {
      words_of(record)[word].values = generate<SimdFloat>([&](int i) {
                                        return load<float>(reinterpret_cast<const char*>(address(i, word)));
                                      }).values;
    });
  } else {
    // The last four words may overlap those before.
    if (count % 4 != 0) load_words(address, count - 4, words_of(record));
    unrolled<count / 4>([&](int block) TRELLIS_INLINE { load_words(address, 4 * block, words_of(record)); });
  }
  return record;
}

/// The records at some indices. T may extend Record<float> by members that are not read in lanes.
template <template <class> class Record, class T>
[[gnu::always_inline]] inline Record<SimdFloat> gather(const T* records, const SimdInt& indices) {
  const EachIndex each{indices};
  return gather_from<Record, SimdFloat>(
      [&](int i) TRELLIS_INLINE { return static_cast<const Record<float>*>(records + each.values[i]); });
}

/// The records that `row_of(index)` gives, where the lanes want few different ones: it takes those one by one. Only the
/// indices of some `lanes` count, at least one; the others get one of their records.
template <template <class> class Record, class RowOf>
[[gnu::always_inline]] inline Record<SimdFloat> look_up(const SimdInt& indices, unsigned lanes, RowOf row_of) {
  const auto word_of = [](const Record<float>& row, int word) TRELLIS_INLINE {
    return recast(SimdInt{load<int>(reinterpret_cast<const char*>(&row) + word * sizeof(int))});
  };
  Record<SimdFloat> record;
  const EachIndex each{indices};
  int index = each.values[__builtin_ctz(lanes)];
  const Record<float>& first = row_of(index);
  unrolled<words_in<Record>()>([&](int word)
                                   TRELLIS_INLINE { words_of(record)[word].values = word_of(first, word).values; });
  for (lanes &= ~bits(indices == index); lanes != 0;) {
    index = each.values[__builtin_ctz(lanes)];
    const SimdMask wanted = indices == index;
    const Record<float>& row = row_of(index);
    unrolled<words_in<Record>()>([&](int word) TRELLIS_INLINE {
      Word& own = words_of(record)[word];
      own.values = instructions::select(
          wanted.values, load<float>(reinterpret_cast<const char*>(&row) + word * sizeof(int)), own.values);
    });
    lanes &= ~bits(wanted);
  }
  return record;
}

/// The same from records that are in lanes already: index i is lane `i % width` of `packs[i / width]`.
template <template <class> class Record>
[[gnu::always_inline]] inline Record<SimdFloat> gather_lanes(const Record<SimdFloat>* packs, const SimdInt& indices) {
  const SimdInt of_pack = indices >> std::countr_zero(unsigned{native_width});
  Record<SimdFloat> record;
  const int first = lane(of_pack, 0);
  unrolled<words_in<Record>()>([&](int word) TRELLIS_INLINE {
    words_of(record)[word].values = permuted(SimdFloat{words_of(packs[first])[word].values}, indices).values;
  });
  for (unsigned open = bits(!(of_pack == first)); open != 0;) {
    const int pack = lane(of_pack, __builtin_ctz(open));
    const SimdMask wanted = of_pack == pack;
    unrolled<words_in<Record>()>([&](int word) TRELLIS_INLINE {
      Word& own = words_of(record)[word];
      own.values =
          select(wanted, permuted(SimdFloat{words_of(packs[pack])[word].values}, indices), SimdFloat{own.values})
              .values;
    });
    open &= ~bits(wanted);
  }
  return record;
}

/// A vector of consecutive records.
template <template <class> class Record>
[[gnu::always_inline]] inline Record<SimdFloat> load_records(const Record<float>* from) {
  Record<SimdFloat> record;
  static_assert(words_in<Record>() == interleaved_words);
  load_interleaved(reinterpret_cast<const float*>(from), words_of(record));
  return record;
}

/// The reverse of gather_from.
template <template <class> class Record, class StartOf>
[[gnu::always_inline]] inline void scatter_to(const Record<SimdFloat>& record, StartOf start_of) {
  constexpr int count = words_in<Record>();
  static_assert(count >= 4);
  const auto address = [&](int i, int word) TRELLIS_INLINE { return reinterpret_cast<float*>(start_of(i)) + word; };
  if (count % 4 != 0) store_words(words_of(record), count - 4, address);
  unrolled<count / 4>([&](int block) TRELLIS_INLINE { store_words(words_of(record), 4 * block, address); });
}

/// Writes every lane, to consecutive records.
template <template <class> class Record, class T>
[[gnu::always_inline]] inline void unpack(const Record<SimdFloat>& record, T* to) {
  if constexpr (words_in<Record>() == interleaved_words && sizeof(T) == sizeof(Record<float>)) {
    store_interleaved(words_of(record), reinterpret_cast<float*>(to));
  } else {
    scatter_to(record, [&](int i) TRELLIS_INLINE { return static_cast<Record<float>*>(to + i); });
  }
}

template <template <class> class Record>
[[gnu::always_inline]] inline Record<float> lane(const Record<SimdFloat>& record, int index) {
  Record<float> one;
  unrolled<words_in<Record>()>([&](int word) TRELLIS_INLINE {
    memcpy(reinterpret_cast<float*>(&one) + word, reinterpret_cast<const float*>(words_of(record) + word) + index,
           sizeof(float));
  });
  return one;
}

template <template <class> class Record>
[[gnu::always_inline]] inline Record<SimdFloat> select(SimdMask mask, const Record<SimdFloat>& yes,
                                                       const Record<SimdFloat>& no) {
  Record<SimdFloat> chosen;
  unrolled<words_in<Record>()>([&](int word) TRELLIS_INLINE {
    words_of(chosen)[word].values =
        select(mask, SimdFloat{words_of(yes)[word].values}, SimdFloat{words_of(no)[word].values}).values;
  });
  return chosen;
}

template <template <class> class Record>
[[gnu::always_inline]] inline Record<SimdFloat> permuted(const Record<SimdFloat>& record, SimdInt from) {
  Record<SimdFloat> moved;
  unrolled<words_in<Record>()>([&](int word) TRELLIS_INLINE {
    words_of(moved)[word].values = permuted(SimdFloat{words_of(record)[word].values}, from).values;
  });
  return moved;
}

template <template <class> class Record>
[[gnu::always_inline]] inline Record<SimdFloat> packed(const Record<SimdFloat>& record, unsigned lanes) {
  return permuted(record, packed(lane_numbers<SimdFloat>(), lanes));
}

#else

template <template <class> class Record, class Real, class StartOf>
Record<Real> gather_from(StartOf start_of);
template <template <class> class Record>
void load_records(const Record<float>* from);

#endif

template <template <class> class Record, class T>
KOKKOS_FORCEINLINE_FUNCTION Record<float> gather(const T* records, int index) {
  return records[index];
}

template <template <class> class Record, class Indices, class... Properties>
KOKKOS_FORCEINLINE_FUNCTION Record<RealOf<Indices>> gather(const Kokkos::View<Properties...>& records,
                                                           const Indices& indices) {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  for (int i = 0; i < width<RealOf<Indices>>; ++i) records(lane(indices, i));
#endif
  // A View's memory is aligned, so a GPU can read up to four words of a record at once.
  constexpr std::size_t alignment = std::gcd(sizeof(*records.data()), 4 * sizeof(float));
  using Pointer = decltype(records.data());
  return gather<Record>(static_cast<Pointer>(__builtin_assume_aligned(records.data(), alignment)), indices);
}

/// The same for the `consecutive` indices from `first` up to an end.
template <template <class> class Record, class Real, class... Properties>
KOKKOS_FORCEINLINE_FUNCTION Record<Real> load_records(const Kokkos::View<Properties...>& records, int first, int end) {
  if constexpr (has_lanes<Real>) {
    if (first + width<Real> <= end) return load_records<Record>(&records(first));
  }
  return gather<Record>(records, consecutive<Real>(first, end));
}

template <template <class> class Record, class RowOf>
KOKKOS_FORCEINLINE_FUNCTION Record<float> look_up(int index, unsigned /*lanes*/, RowOf row_of) {
  return row_of(index);
}

/// The same from a table.
template <template <class> class Record, class Indices, class... Properties>
KOKKOS_FORCEINLINE_FUNCTION Record<RealOf<Indices>> look_up(const Kokkos::View<Properties...>& table,
                                                            const Indices& indices,
                                                            unsigned lanes = all_lanes<RealOf<Indices>>) {
  return look_up<Record>(
      indices, lanes, [&](int index) -> const auto& { return table(index); });
}

template <template <class> class Record>
KOKKOS_FORCEINLINE_FUNCTION const Record<float>& gather_lanes(const Record<float>* packs, int index) {
  return packs[index];
}

template <template <class> class Record, class T>
KOKKOS_FORCEINLINE_FUNCTION void unpack(const Record<float>& record, T* to) {
  static_cast<Record<float>&>(*to) = record;
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/kokkos_ext/allocation.hpp>
#include <tracking/simd/records.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Records that are stored word by word, so that consecutive ones are read in lanes at once.
template <template <class> class Record, class Space>
struct Columns {
  static constexpr int words = sizeof(Record<float>) / sizeof(int);

  View<int, Space> values;
  int rows = 0;  ///< with those behind the last record that lanes may read; they must be set too

  static Columns for_records(Executor<Space>& executor, int count) {
    const int rows = count == 0 ? 0 : count + view_padding;
    return {allocate<int>(executor, std::int64_t{words} * rows), rows};
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(int row, const Record<float>& record) const {
    int* const own = &values(row);
    const int stride = rows;
    // A copy of the whole record would make a CPU wait for its own stores.
    using AnyWord [[gnu::may_alias]] = int;
    unrolled<words>([&](int word) { own[word * stride] = reinterpret_cast<const AnyWord*>(&record)[word]; });
  }

  /// As `load_from`.
  template <class Indices>
  KOKKOS_FORCEINLINE_FUNCTION Record<RealOf<Indices>> operator()(const Indices& indices) const {
    if constexpr (has_lanes<RealOf<Indices>>) {
      Record<RealOf<Indices>> record;
      unrolled<words>([&](int word) TRELLIS_INLINE {
        words_of(record)[word].values = load<RealOf<Indices>>(&values(word * rows + lane(indices, 0))).values;
      });
      return record;
    } else {
      Words own;
      unrolled<words>([&](int word) TRELLIS_INLINE { own.values[word] = values(word * rows + indices); });
      return __builtin_bit_cast(Record<float>, own);
    }
  }

 private:
  struct Words {
    int values[words];
  };
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

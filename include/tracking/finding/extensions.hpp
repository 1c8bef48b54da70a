#pragma once

#include <tracking/finding/branch.hpp>
#include <tracking/finding/constants.hpp>
#include <tracking/kokkos_ext/compatibility.hpp>
#include <tracking/settings.hpp>
#include <tracking/simd/math.hpp>
#include <tracking/simd/records.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The memory of Extensions: a column for each branch, and a row for each of its extensions.
template <int Capacity>
struct ExtensionTable {
  static constexpr int rows = max_hypotheses + 1;
  static constexpr int margin = max_hypotheses - 1;  // branches are compared with so many neighbours on either side

  float scores[rows][Capacity + 2 * margin];
  int hits[rows][Capacity];
  int searches[Capacity + 2 * margin];
  int kinds[Capacity];    ///< of the last row in use; the others are new hits
  int offered[Capacity];  ///< hits
};

/// The ways in which up to `Capacity` branches can go on: each with its best few new hits, and in one other way. The
/// branches of a search must be consecutive.
template <class Real, int Capacity>
class Extensions {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Extensions(const FollowerSettings& settings, ExtensionTable<Capacity>& table)
      : hit_rows_{settings.branches_per_layer}, hypotheses_{settings.hypotheses}, table_{table} {}

  /// Empties those of the branches from `first` on.
  KOKKOS_FORCEINLINE_FUNCTION void clear(int first, Index<Real> searches) {
    store(searches, table_.searches + margin + first);
    store(Index<Real>{0}, table_.offered + first);
    for (int row = 0; row < hit_rows_; ++row) {
      store(Real{-huge}, table_.scores[row] + margin + first);
      store(Index<Real>{-1}, table_.hits[row] + first);
    }
  }

  /// Of equal hits the first in the grid wins, in whatever order they come. It has no branch that a CPU could
  /// mispredict.
  KOKKOS_FORCEINLINE_FUNCTION void offer_hit(int branch, int hit, float score) {
    ++table_.offered[branch];
    for (int row = 0; row < hit_rows_; ++row) {
      float& held = table_.scores[row][margin + branch];
      const int swap = (hit ^ table_.hits[row][branch]) &
                       -(int{score > held} | (int{score == held} & int{hit < table_.hits[row][branch]}));
      table_.hits[row][branch] ^= swap;
      hit ^= swap;
      score = min(score, std::exchange(held, max(score, held)));
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index<Real> offered(int first) const {
    return load<Index<Real>>(table_.offered + first);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Extension<Real> best_hit(int first) const {
    return {load<Real>(table_.scores[0] + margin + first), load<Index<Real>>(table_.hits[0] + first),
            int{Extension<Real>::new_hit}};
  }

  /// Sets the other way, which in some lanes is the only one.
  KOKKOS_FORCEINLINE_FUNCTION void set_other(int first, const Extension<Real>& other, Mask<Real> is_only) {
    for (int row = 0; row < hit_rows_; ++row) {
      float* const scores = table_.scores[row] + margin + first;
      store(select(is_only, Real{-huge}, load<Real>(scores)), scores);
    }
    store(other.score, table_.scores[hit_rows_] + margin + first);
    store(other.hit, table_.hits[hit_rows_] + first);
    store(other.kind, table_.kinds + first);
  }

  /// Calls `visit(branch, extension)` for the best few extensions of each search, among those of `count` branches.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_best(int count, Visit visit) {
    for (int i = 1; i < hypotheses_; ++i) table_.searches[margin - i] = table_.searches[margin + count - 1 + i] = -1;
    for (int first = 0; first < count; first += width<Real>) {
      Index<Real> kept = 0;  // a bit for each row
      for (int row = 0; row <= hit_rows_; ++row) kept = kept | one_if<Real>(best_of(row, first, count)) << row;
      // Each branch gets a power of two of slots, one for each row, and those that are kept move to the front.
      const int shift = hit_rows_ < 2 ? 1 : hit_rows_ < 4 ? 2 : 3, last_row = (1 << shift) - 1;
      int chosen[(rows + 1) * width<Real>], size = 0;
      for (int slot = 0; slot < min(width<Real>, count - first) << shift; slot += width<Real>) {
        const Index<Real> slots = lane_numbers<Real>() + slot;
        const unsigned lanes = bits((permuted(kept, slots >> shift) >> (slots & last_row) & 1) > 0);
        store_for_lanes(packed(slots, lanes), chosen + size);
        size += count_bits(lanes);
      }
      for (int i = 0; i < size; ++i) {
        const int row = chosen[i] & last_row, branch = first + (chosen[i] >> shift);
        visit(branch, Extension<float>{table_.scores[row][margin + branch], table_.hits[row][branch],
                                       row < hit_rows_ ? int{Extension<float>::new_hit} : table_.kinds[branch]});
      }
    }
  }

 private:
  using Table = ExtensionTable<Capacity>;
  static constexpr int rows = Table::rows, margin = Table::margin;

  /// The lanes in which an extension is among the best of its search. Of equal ones the earlier wins.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Mask<Real> best_of(int row, int first, int count) const {
    const Real own = load<Real>(table_.scores[row] + margin + first);
    const Mask<Real> exists = both(own > Real{-huge}, lane_numbers<Real>() < count - first);
    if (!any(exists)) return exists;
    const auto search = load<Index<Real>>(table_.searches + margin + first);
    Index<Real> better = 0;
    Real best = own;
    for (int shift = 1 - hypotheses_; shift < hypotheses_; ++shift) {
      const Mask<Real> is_rival = both(exists, load<Index<Real>>(table_.searches + margin + first + shift) == search);
      for (int other = 0; other <= hit_rows_; ++other) {
        const Real score = select(is_rival, load<Real>(table_.scores[other] + margin + first + shift), Real{-huge});
        const bool is_earlier = shift < 0 || (shift == 0 && other < row);
        better = better + one_if<Real>(is_earlier ? !(own > score) : score > own);
        best = max(best, score);
      }
    }
    const Mask<Real> is_near_best = own > best - finding::branch_score_gap;
    return all_of(exists, better < hypotheses_, is_near_best);
  }

  int hit_rows_, hypotheses_;
  Table& table_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <tracking/detail/executor.hpp>
#include <tracking/detail/records.hpp>

/// Work items that each sum over many terms: a thread and its lanes each on a CPU, a team each on a GPU.
namespace trellis::detail {

template <int Size, class Real = float>
struct Sums {
  Real values[Size]{};

  KOKKOS_FORCEINLINE_FUNCTION Real& operator[](int i) { return values[i]; }
  KOKKOS_FORCEINLINE_FUNCTION Real operator[](int i) const { return values[i]; }
  KOKKOS_FUNCTION Sums& operator+=(const Sums& other) {
    for (int i = 0; i < Size; ++i) values[i] += other.values[i];
    return *this;
  }
};

/// A team's `sum` calls `add_terms(indices, valid, sums)` for all indices of a span, in lanes of the team's Real.
template <class LaneType>
struct TeamOfOne {
  using Real = LaneType;

  template <int Size, class Terms>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sums<Size> sum(Span span, Terms add_terms) const {
    Sums<Size, Real> lanes;
    for (int i = span.begin; i < span.end; i += width<Real>)
      add_terms(consecutive<Real>(i, span.end), lane_numbers<Real>() < span.end - i, lanes);
    Sums<Size> sums;
    for (int i = 0; i < Size; ++i) sums[i] = sum_of(lanes[i]);
    return sums;
  }
  [[nodiscard]] KOKKOS_FUNCTION static bool leads() { return true; }
};

template <class Member>
struct Team {
  using Real = float;

  const Member& member;

  template <int Size, class Terms>
  [[nodiscard]] KOKKOS_FUNCTION Sums<Size> sum(Span span, Terms add_terms) const {
    Sums<Size> sums;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(member, span.begin, span.end), [&](int i, Sums<Size>& to) { add_terms(i, true, to); },
        sums);
    return sums;
  }
  /// True for the one thread that writes results, once all have read their input.
  [[nodiscard]] KOKKOS_FUNCTION bool leads() const {
    member.team_barrier();
    return member.team_rank() == 0;
  }
};

template <class Real, class Body>
struct Teamwork {
  Body body;

  KOKKOS_FUNCTION void operator()(int item) const { body(TeamOfOne<Real>{}, item); }
  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& member) const {
    body(Team<Member>{member}, member.league_rank());
  }
};

/// Runs `body(team, item)` for each item.
template <class Space, class Body>
void for_each_team(const Executor<Space>& executor, const char* label, int count, const Body& body) {
  if constexpr (on_host<Space>) {
    executor.for_each(label, count, Teamwork<RealOn<Space>, Body>{body});
  } else if (count > 0) {
    constexpr int team_size = 128;  // fixed, so that sums have a fixed order
    const Kokkos::TeamPolicy<Space> policy(executor.space, count, team_size);
    Kokkos::parallel_for(label,
                         Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight),
                         Teamwork<RealOn<Space>, Body>{body});
  }
}

}  // namespace trellis::detail

template <int Size>
struct Kokkos::reduction_identity<trellis::detail::Sums<Size>> {
  KOKKOS_FUNCTION static trellis::detail::Sums<Size> sum() { return {}; }
};

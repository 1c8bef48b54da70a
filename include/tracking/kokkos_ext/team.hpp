#pragma once

#include <tracking/kokkos_ext/executor.hpp>
#include <tracking/kokkos_ext/index_range.hpp>

/// Work items that each sum over many terms: a thread and its lanes each on a CPU, a team each on a GPU.
namespace trellis::detail::inline TRELLIS_TARGET {

template <int Size, class Real = float>
struct Sums {
  Real values[Size]{};

  KOKKOS_FORCEINLINE_FUNCTION Real& operator[](int i) { return values[i]; }
  KOKKOS_FORCEINLINE_FUNCTION Real operator[](int i) const { return values[i]; }
  KOKKOS_FUNCTION Sums& operator+=(const Sums& other) {
    for (int i = 0; i < Size; ++i) values[i] += other.values[i];
    return *this;
  }
#if KOKKOS_VERSION < 30700
  KOKKOS_FUNCTION void operator+=(const volatile Sums& other) volatile {
    for (int i = 0; i < Size; ++i) values[i] = values[i] + other.values[i];
  }
#endif
};

/// A team's `sum` calls `add_terms(indices, valid, sums)` for all indices of a range, in lanes of the team's Real.
template <class LaneType>
struct TeamOfOne {
  using Real = LaneType;

  template <int Size, class Terms>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sums<Size> sum(IndexRange range, Terms add_terms) const {
    Sums<Size, Real> lanes;
    for (int i = range.begin; i < range.end; i += width<Real>)
      add_terms(consecutive<Real>(i, range.end), lane_numbers<Real>() < range.end - i, lanes);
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
  [[nodiscard]] KOKKOS_FUNCTION Sums<Size> sum(IndexRange range, Terms add_terms) const {
    Sums<Size> sums;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(member, range.begin, range.end), [&](int i, Sums<Size>& to) { add_terms(i, true, to); },
        sums);
    return sums;
  }
  /// Calls `visit(index)` for the indices below `count`, and waits for all threads.
  template <class Visit>
  KOKKOS_FUNCTION void for_each(int count, Visit visit) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(member, count), visit);
    member.team_barrier();
  }

  /// The same, and tells each thread whether any call returned true.
  template <class Visit>
  [[nodiscard]] KOKKOS_FUNCTION bool any_of(int count, Visit visit) const {
    int found = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(member, count), [&](int i, int& sum) { sum += visit(i) ? 1 : 0; }, found);
    member.team_barrier();
    return found > 0;
  }

  /// True for the one thread that writes results, once all have read their input.
  [[nodiscard]] KOKKOS_FUNCTION bool leads() const {
    member.team_barrier();
    return member.team_rank() == 0;
  }
};

template <class Real, class Body>
struct LoneKernel {
  Body body;

  void operator()(int item) const { body(TeamOfOne<Real>{}, item); }
};

template <class Body>
struct TeamKernel {
  Body body;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& member) const {
    body(Team<Member>{member}, member.league_rank());
  }
};

/// Runs `kernel(member)` on some teams. On the host, which only tests ask for, a team is one thread.
template <class Bounds = Kokkos::LaunchBounds<>, class Space, class Kernel>
void launch_teams(const Executor<Space>& executor, const char* label, int teams, int threads, const Kernel& kernel) {
  if (teams == 0) return;
  const Kokkos::TeamPolicy<Space, Bounds> policy(executor.space, teams, on_host<Space> ? 1 : threads);
  Kokkos::parallel_for(
      label, Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight), kernel);
}

/// Runs `body(team, item)` for each item. The size of a GPU's teams is fixed, so that sums have a fixed order.
template <int Threads = 128, class Space, class Body>
void for_each_team(const Executor<Space>& executor, const char* label, int count, const Body& body) {
  if constexpr (like_gpu<Space>) {
    launch_teams(executor, label, count, Threads, TeamKernel<Body>{body});
  } else {
    executor.for_each(label, count, LoneKernel<RealOn<Space>, Body>{body});
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

template <int Size, class Number>
struct Kokkos::reduction_identity<trellis::detail::Sums<Size, Number>> {
  KOKKOS_FUNCTION static trellis::detail::Sums<Size, Number> sum() { return {}; }
};

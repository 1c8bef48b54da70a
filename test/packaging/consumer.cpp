// Needs all that the target promises: the headers, C++20, Eigen, and Kokkos to link. The examples run a tracker.
#include <Eigen/Core>
#include <geometry/its2.hpp>
#include <tracking/tracker.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const trellis::Geometry geometry = trellis::Its2::geometry();
  const Kokkos::View<trellis::Hit*> hits{"hits", 1};
  return trellis::Its2::topology.holds(count_layers(geometry)) && hits.size() == 1 ? 0 : 1;
}

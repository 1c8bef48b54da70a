// Rebuilds K0s -> pi+ pi- from pairs of displaced tracks in Geant4 pp collisions, and prints the mass peak.
#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <cstdio>
#include <geometry/its2.hpp>
#include <tracking/lookup.hpp>
#include <tracking/propagator.hpp>
#include <tracking/tracker.hpp>

#include "read_hits.hpp"

namespace {

using Eigen::Vector3f;
using trellis::TrackState;

Vector3f position(const TrackState& s) { return {s.x, s.y, s.z}; }
Vector3f momentum(const TrackState& s) { return s.pt() * Vector3f{std::cos(s.phi), std::sin(s.phi), s.tan_lambda}; }

/// The mass of two pions, if they meet at a point and their sum points back at the beam line; or else 0.
float pair_mass(const trellis::Propagator& propagator, TrackState a, TrackState b) {
  for (int round = 0; round < 5; ++round) {
    // Where their tangents come closest.
    const Vector3f normal = momentum(a).cross(momentum(b));
    const float along = (position(b) - position(a)).cross(momentum(b)).dot(normal) / normal.squaredNorm();
    const Vector3f meeting = position(a) + along * momentum(a);
    const auto moved_a = propagator.to_point(a, meeting.x(), meeting.y());
    const auto moved_b = propagator.to_point(b, meeting.x(), meeting.y());
    if (!moved_a || !moved_b) return 0;
    a = *moved_a;
    b = *moved_b;
  }
  const Vector3f sum = momentum(a) + momentum(b);
  const float pointing = position(a).head<2>().normalized().dot(sum.head<2>().normalized());
  if (!((position(a) - position(b)).norm() < 1 && std::hypot(a.x, a.y) > 2 && pointing > 0.995F)) return 0;
  const auto energy = [](const TrackState& s) { return std::hypot(momentum(s).norm(), trellis::pion_mass); };
  return std::sqrt(std::pow(energy(a) + energy(b), 2.F) - sum.squaredNorm());
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  const Kokkos::DefaultExecutionSpace space;
  trellis::Tracker<trellis::Its2> tracker{space, trellis::Its2::geometry(), trellis::preset("thorough")};
  const trellis::Result& result = tracker.run(space, read_hits("its2-pp"));
  const trellis::Propagator propagator{tracker.geometry(), {.material = trellis::MaterialMode::none}};
  const trellis::Lookup lookup{result};

  constexpr int lowest = 338, bin_width = 20;  // MeV
  std::array<int, 16> counts{};
  for (const trellis::Track& positive : result.tracks) {
    if (positive.vertex >= 0 || positive.at_beam.charge() < 0) continue;
    for (const std::size_t index : lookup.tracks_during(positive.time)) {
      const trellis::Track& negative = result.tracks[index];
      if (negative.vertex >= 0 || negative.at_beam.charge() > 0) continue;
      const float mass = 1000 * pair_mass(propagator, positive.at_beam, negative.at_beam);
      const long bin = std::lround((mass - lowest) / bin_width);
      if (bin >= 0 && bin < std::ssize(counts)) ++counts[bin];
    }
  }
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    std::printf("%d MeV %s\n", lowest + bin * bin_width, std::string(counts[bin], '#').c_str());
  }
  const long peak = lowest + bin_width * (std::ranges::max_element(counts) - counts.begin());
  return peak == 498 ? 0 : 1;
}

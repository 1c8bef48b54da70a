// The beam, passive surfaces, dead regions and rows of disks.
#include <catch2/catch.hpp>
#include <cmath>
#include <geometry/layout.hpp>
#include <score/score.hpp>
#include <set>
#include <simulate/simulate.hpp>

namespace trellis::shape_tests {

constexpr Sensors weightless{.sigma_u = 0.01F, .sigma_v = 0.01F, .frame_length = 100};

/// Planes at z = 50, 100, 0, -50 and -100 mm that cover the axis, without a field.
Geometry row_of_disks() {
  Geometry row{.beam = {.sigma_xy = 0.05F, .sigma_z = 60}};
  for (const float z : {50.F, 100.F, 0.F, -50.F, -100.F}) row.layers.push_back(disk(z, 0, 40, weightless));
  return row;
}

TEST_CASE("Collisions lie along a tilted beam around its centre", "[simulate]") {
  Geometry geometry = row_of_disks();
  geometry.beam = {.x = 1, .y = 2, .sigma_z = 10, .z = 60, .slope_x = 0.0125F, .slope_y = -0.05F};
  const LabelledSample sample = simulate(geometry, {.events = 400, .dn_deta = 1, .decays = 0});
  double sum = 0, squares = 0, off_line = 0, widest_d0 = 0;
  for (const TrueVertex& vertex : sample.vertices) {
    const double along = vertex.z - 60;
    sum += along;
    squares += along * along;
    off_line = std::max(off_line, std::hypot(vertex.x - 1 - 0.0125 * along, vertex.y - 2 + 0.05 * along));
  }
  for (const TrueParticle& particle : sample.particles) {
    widest_d0 = std::max(widest_d0, std::abs(true_parameters(particle, geometry.beam).d0));
  }
  CHECK(sum / 400 == Approx(0).margin(1.5));
  CHECK(std::sqrt(squares / 400) == Approx(10).margin(1));
  CHECK(off_line < 1e-6);
  CHECK(widest_d0 < 1e-4);
}

TEST_CASE("Without a field, particles born between disks hit those ahead of them, in both directions", "[simulate]") {
  const Geometry row = row_of_disks();
  const LabelledSample sample = simulate(row, {.events = 30, .dn_deta = 5, .max_eta = 5, .efficiency = 1});
  std::set<std::pair<std::uint64_t, int>> expected, found;
  int toward_centre = 0;
  for (const TrueParticle& particle : sample.particles) {
    for (int layer = 0; layer < std::ssize(row.layers); ++layer) {
      const double z = row.layers[layer].position;
      const double steps = (z - particle.z) / particle.pz;
      if (steps < 0 || std::hypot(particle.x + steps * particle.px, particle.y + steps * particle.py) > 40) continue;
      expected.emplace(particle.id, layer);
      toward_centre += z * particle.pz < 0;
    }
  }
  for (const Hit& hit : sample.hits) found.emplace(sample.truth[hit.id], hit.layer);
  CHECK(toward_centre > 100);
  CHECK(sample.hits.size() == expected.size());
  CHECK(found == expected);
}

TEST_CASE("A test beam crosses every plane, with its spot and divergence", "[simulate]") {
  Geometry telescope = row_of_disks();
  telescope.beam = {.sigma_xy = 4, .slope_x = 0.01F};
  for (Layer& plane : telescope.layers) plane.sigma_v = 0.1F;
  const LabelledSample sample =
      simulate(telescope, {.events = 500, .test_beam = 120, .divergence = 0.002, .efficiency = 1});
  REQUIRE(sample.hits.size() == 5 * 500);
  double spot = 0, angle = 0, turned = 0;
  for (const Hit& hit : sample.hits) {
    turned += std::abs(hit.alpha);
    if (hit.layer != 2) continue;
    const TrueCrossing& crossing = sample.crossings[hit.id];
    spot += crossing.y * crossing.y;
    angle += std::pow(crossing.px / crossing.pz - 0.01, 2);
  }
  CHECK(std::sqrt(spot / 500) == Approx(4).epsilon(0.1));
  CHECK(std::sqrt(angle / 500) == Approx(0.002).epsilon(0.1));
  CHECK(turned == 0);
  CHECK(sample.particles[0].pz == Approx(120).epsilon(1e-3));
  CHECK_THROWS_WITH(simulate(telescope, {.cosmics = true, .test_beam = 120}), Catch::Contains("choose one"));
}

TEST_CASE("A passive surface acts within its edges, by the length of the path in it", "[simulate]") {
  // The particle moves along r = 0.75 z. Its loss is compared with that in a disk, which it meets at a cosine of 0.8.
  const auto loss_in = [](const PassiveSurface& surface) {
    const Geometry geometry{.layers = {disk(1000, 0, 2000, weightless)}, .passive_surfaces = {surface}};
    const std::vector<Collision> gun{{.particles = {{13, {0.36, 0.48, 0.8}}}}};
    const TrueCrossing arrival = simulate(geometry, {.efficiency = 1, .scattering = false}, gun).crossings.at(0);
    return 1 - std::hypot(arrival.px, arrival.py, arrival.pz);
  };
  const double head_on = 0.8 * loss_in({100, 70, 100, 80, 0.01F});
  CHECK(head_on == Approx(0.218 * 1.9e-3).epsilon(0.1));  // g/cm^2, times the stopping power of silicon
  const auto [surface, cosine] = GENERATE(table<PassiveSurface, double>({
      {{100, 76, 100, 90, 0.01F}, 0},     // through a disk's hole
      {{100, 0, 100, 74, 0.01F}, 0},      // past its rim
      {{90, 75, 110, 75, 0.01F}, 0.6},    // a cylinder
      {{101, 75, 200, 75, 0.01F}, 0},     // before its end
      {{70, 115, 130, 35, 0.01F}, 1},     // a cone that faces the particle
      {{130, 35, 70, 115, 0.01F}, 1},     // the same, from its other end
      {{70, 35, 130, 115, 0.01F}, 0.28},  // a cone that opens with it
      {{103, 79, 130, 115, 0.01F}, 0},    // the same, cut short
  }));
  CAPTURE(surface.z_start, surface.r_start, surface.z_end, surface.r_end);
  CHECK(loss_in(surface) == Approx(cosine == 0 ? 0 : head_on / cosine).epsilon(1e-3).margin(1e-12));
}

TEST_CASE("Modules that overlap share their layer's material", "[simulate]") {
  constexpr Sensors thick{.x_over_x0 = 0.02F, .sigma_u = 0.01F, .sigma_v = 0.01F};
  Geometry geometry{.bz = 0, .layers = {disk(100, 0, 50, thick), disk(200, 0, 200, thick), disk(300, 0, 200, thick)}};
  const auto loss = [&] {
    const Gun gun{.particles = 200, .pt = {0.2, 0.2}, .eta = {2, 2}, .origin = Triple{}};
    const TrueCrossing last = simulate(geometry, {.gun = gun, .efficiency = 1}).crossings.back();
    return 0.2 * std::cosh(2) - std::hypot(last.px, last.py, last.pz);
  };
  const double plain = loss();
  for (const float z : {99.F, 100.F, 101.F}) {  // each has the area of the disk
    const auto id = geometry.modules.size();
    geometry.modules.push_back({id, 0, {0, 0, z}, {1, 0, 0}, {0, 1, 0}, 44.3F, 44.3F});
  }
  geometry.layers[0].z_min = 99;
  geometry.layers[0].z_max = 101;
  CHECK(loss() == Approx(plain).epsilon(0.02));
}

TEST_CASE("A dead region of a disk ends at its radii", "[simulate]") {
  Geometry geometry = row_of_disks();
  geometry.layers[1].dead = {{.phi_min = 0, .phi_max = 2, .r_min = 10, .r_max = 25}};
  const LabelledSample sample = simulate(geometry, {.events = 40, .max_eta = 4, .noise = 20, .smearing = false});
  int inside = 0, nearer = 0, farther = 0, beside = 0;
  for (const Hit& hit : sample.hits) {
    if (hit.layer != 1) continue;
    const float phi = std::atan2(hit.y, hit.x), radius = std::hypot(hit.x, hit.y);
    const bool in_phi = 0 < phi && phi < 2;
    if (10 < radius && radius < 25) {
      ++(in_phi ? inside : beside);
    } else if (in_phi) {
      ++(radius < 10 ? nearer : farther);
    }
  }
  CHECK(inside == 0);
  for (const int live : {nearer, farther, beside}) CHECK(live > 100);
}

}  // namespace trellis::shape_tests

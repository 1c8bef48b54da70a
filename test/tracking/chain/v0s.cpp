#include <analysis/v0_search.hpp>
#include <tracking/fixtures.hpp>

using namespace trellis;
using namespace trellis::test;

namespace v0_tests {

struct Decays {
  LabelledSample sample =
      simulate(Its2::geometry(), {.events = 300, .dn_deta = 5, .max_eta = 0.8, .min_pt = 1.5, .decays = 1});
  Result result = reconstruct(sample);

  [[nodiscard]] V0List find(const V0Settings& settings = {}) const {
    return kernels::make_v0_search(sample.geometry, {}, settings)(result);
  }

  /// The particle that made all hits of a track, if one did.
  [[nodiscard]] const TrueParticle* maker_of(int track) const {
    const auto hits = result.hits_of(result.tracks[track]);
    const std::uint64_t id = sample.truth[hits[0]];
    const bool is_pure = std::ranges::all_of(hits, [&](std::uint64_t hit) { return sample.truth[hit] == id; });
    return is_pure && id != 0 ? &sample.particles[id - 1] : nullptr;
  }
};

const Decays& decays() {
  static const Decays shared;
  return shared;
}

}  // namespace v0_tests

TEST_CASE("The V0 finder finds decays, with pulls of unit width") {
  const v0_tests::Decays& decays = v0_tests::decays();
  const std::vector<V0> v0s = decays.find().v0s;
  std::array<Moments, 4> pulls;
  int lambdas = 0;
  for (const V0& v0 : v0s) {
    const TrueParticle *positive = decays.maker_of(v0.positive), *negative = decays.maker_of(v0.negative);
    if (positive == nullptr || negative == nullptr || positive->x != negative->x) continue;
    const int pdg = positive->pdg == 2212 ? lambda_pdg : negative->pdg == -2212 ? -lambda_pdg : k0s_pdg;
    if (v0.pdg != pdg) continue;
    lambdas += pdg == k0s_pdg ? 0 : 1;
    const Vertex& at = v0.vertex;
    const std::array own{(at.x - positive->x) / std::sqrt(at.covariance[0]),
                         (at.y - positive->y) / std::sqrt(at.covariance[2]),
                         (at.z - positive->z) / std::sqrt(at.covariance[5]),
                         double{v0.parent.mass - (pdg == k0s_pdg ? k0s_mass : lambda_mass)} / v0.parent.sigma_mass()};
    constexpr double core = 4;  // beyond lie single hard scatters
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (std::abs(own[i]) < core) pulls[i].add(own[i]);
    }
  }
  CAPTURE(v0s.size(), lambdas);
  CHECK(lambdas > 50);
  for (const Moments& pull : pulls) {
    CHECK(pull.count > 400);
    CHECK(std::abs(pull.mean()) < 0.2);
    CHECK(pull.width() == Approx(1).margin(0.1));
  }
}

TEST_CASE("The V0 finder counts the tracks that it leaves out, and refuses what it cannot do") {
  const v0_tests::Decays& decays = v0_tests::decays();
  const V0List all = decays.find(), few = decays.find({.max_partners = 3});
  CHECK(all.crowded_tracks == 0);
  CHECK(few.crowded_tracks > 0);
  CHECK(few.v0s.size() < all.v0s.size());

  using Catch::Contains;
  Geometry geometry = Its2::geometry();
  const kernels::V0Search search = kernels::make_v0_search(geometry, {}, {});
  CHECK(search({}).v0s.empty());
  Result wrong = decays.result;
  std::ranges::reverse(wrong.tracks);
  CHECK_THROWS_WITH(search(wrong), Contains("sorted"));
  const std::vector<V0> from_beam = search({.tracks = decays.result.tracks}).v0s;
  CHECK(2 * from_beam.size() > all.v0s.size());
  CHECK(std::ranges::count(from_beam, -1, &V0::primary_vertex) == std::ssize(from_beam));
  CHECK_THROWS_WITH(decays.find({.mass_window = -1}), Contains("v0s.mass_window"));
  geometry.bz = 0;
  CHECK_THROWS_WITH(kernels::make_v0_search(geometry, {}, {}), Contains("need a field"));
}

// Particles that do not stay on one helix.
#include <tracking/fixtures.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

/// Straight tracks from the origin through the seven barrels, which turn in dip by an angle on the fourth.
LabelledSample kinked_tracks(int count, float kink) {
  LabelledSample sample{Its2::geometry()};
  sample.geometry.bz = 0;
  for (int i = 0; i < count; ++i) {
    const auto phi = static_cast<float>(golden_angle * i);
    const float slope = 0.02F * static_cast<float>(i), kink_radius = sample.geometry.layers[3].position;
    for (int layer = 0; layer < 7; ++layer) {
      const float r = sample.geometry.layers[layer].position;
      sample.hits.push_back({.id = sample.hits.size(),
                             .layer = layer,
                             .x = r * std::cos(phi),
                             .y = r * std::sin(phi),
                             .z = slope * r + kink * std::max(r - kink_radius, 0.F),
                             .alpha = phi});
    }
  }
  return sample;
}

}  // namespace

TEST_CASE("A track that goes on after a kink is reported once") {
  const LabelledSample sample = kinked_tracks(20, 0.1F);
  const Pass inner{.seeding_depth = 4};
  const Pass outer{.pointing = Pointing::luminous_region, .displacement = 30, .min_layers = 3};
  const Result apart = reconstruct(sample, {.passes = {inner, outer}, .resolver = {.join_pieces = false}});
  const Result joined = reconstruct(sample, {.passes = {inner, outer}});
  CHECK(apart.tracks.size() == 40);
  CHECK(joined.counters.joined_pieces == 20);
  CHECK(std::ranges::count(joined.tracks, 0b0001111, &Track::layers) == 20);
  CHECK(joined.tracks.size() == 20);
}

TEST_CASE("The fit cuts a track at a decay, keeps the parent, and counts the hits that it removes") {
  const LabelledSample sample = kinked_tracks(20, 0.03F);
  const Pass loose{
      .doublet_sigmas = 30, .cell_chi2 = 1000, .min_cell_score = -100, .min_road_score = -100, .min_score = -100};
  const Result result = reconstruct(sample, {.passes = {loose}, .follower = {.max_chi2 = 1000}});
  CHECK(std::ranges::count(result.tracks, 0b0001111, &Track::layers) == 20);
  CHECK(result.counters.removed_hits == 60);
}

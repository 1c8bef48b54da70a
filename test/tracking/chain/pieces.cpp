// Particles that do not stay on one helix.
#include <tracking/odd_samples.hpp>

using namespace trellis;
using namespace trellis::test;

TEST_CASE("A track that goes on after a kink is reported once") {
  const LabelledSample sample = kinked_tracks(20, 0.1F);
  const std::vector<Pass> passes = passes_for_both_pieces();
  const Result apart = reconstruct(sample, {.passes = passes, .resolver = {.join_pieces = false}});
  const Result joined = reconstruct(sample, {.passes = passes});
  CHECK(apart.tracks.size() == 40);
  CHECK(joined.counters.joined_pieces == 20);
  CHECK(std::ranges::count(joined.tracks, 0b0001111, &Track::layers) == 20);
  CHECK(joined.tracks.size() == 20);
}

TEST_CASE("The fit cuts a track at a decay, keeps the parent, and counts the hits that it removes") {
  const LabelledSample sample = kinked_tracks(20, 0.03F);
  // One road of all seven hits leaves the follower no choice.
  const Pass loose{.pointing = Pointing::luminous_region,
                   .road_layers = 7,
                   .doublet_sigmas = 30,
                   .cell_chi2 = 1000,
                   .min_cell_score = -100,
                   .min_road_score = -100,
                   .min_score = -100};
  const Result result = reconstruct(sample, {.passes = {loose}, .fit = {.retry_heavier = false}});
  CHECK(std::ranges::count(result.tracks, 0b0001111, &Track::layers) == 20);
  CHECK(result.counters.removed_hits == 60);
}

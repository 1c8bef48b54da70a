// Changes of the input that must leave the tracks as they are, each on several random samples.
#include <map>
#include <numbers>
#include <random>
#include <tracking/fixtures.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

/// Rounding and the edges of the grids decide a few candidates.
constexpr double borderline_share = 0.02;

struct RandomSample {
  std::mt19937_64 random{GENERATE(11U, 12U, 13U)};
  LabelledSample sample = pp_collisions(Its2::geometry(), 25, random());
  Result before = reconstruct(sample);

  RandomSample() { REQUIRE(before.tracks.size() > 300); }

  /// The share of the tracks that come back with the same hits, and with states for which `same(before, after)` holds.
  template <class Same>
  double share_kept(Same same) const {
    const Result after = reconstruct(sample);
    std::map<std::vector<std::uint64_t>, TrackState> states;
    for (const Track& track : before.tracks) states[hit_list(before, track)] = track.at_beam;
    const auto kept = std::ranges::count_if(after.tracks, [&](const Track& track) {
      const auto found = states.find(hit_list(after, track));
      return found != states.end() && same(found->second, track.at_beam) &&
             std::abs(found->second.q_over_pt - track.at_beam.q_over_pt) < 0.1 * track.at_beam.sigma(inverse_pt);
    });
    return static_cast<double>(kept) / static_cast<double>(std::max(before.tracks.size(), after.tracks.size()));
  }
};

}  // namespace

TEST_CASE_METHOD(RandomSample, "Turning the hits about z turns the tracks", "[property]") {
  const double angle = std::uniform_real_distribution{-std::numbers::pi, std::numbers::pi}(random);
  for (Hit& hit : sample.hits) {
    const double x = hit.x, y = hit.y;
    hit.x = x * std::cos(angle) - y * std::sin(angle);
    hit.y = x * std::sin(angle) + y * std::cos(angle);
    hit.alpha += angle;
  }
  CAPTURE(angle);
  CHECK(share_kept([&](const TrackState& plain, const TrackState& turned) {
          return std::abs(std::remainder(turned.phi - plain.phi - angle, 2 * std::numbers::pi)) < 1e-4;
        }) > 1 - borderline_share);
}

TEST_CASE_METHOD(RandomSample, "Mirroring the hits in z mirrors the tracks", "[property]") {
  for (Hit& hit : sample.hits) hit.z = -hit.z;
  CHECK(share_kept([](const TrackState& plain, const TrackState& mirrored) {
          return std::abs(plain.tan_lambda + mirrored.tan_lambda) < 1e-4 && std::abs(plain.z + mirrored.z) < 1e-3;
        }) > 1 - borderline_share);
}

TEST_CASE_METHOD(RandomSample, "Reversing the field changes only the charges", "[property]") {
  sample.geometry.bz *= -1;
  for (Track& track : before.tracks) track.at_beam.q_over_pt *= -1;
  const Result after = reconstruct(sample);
  const auto q_over_pt = [](const Track& track) { return track.at_beam.q_over_pt; };
  CHECK(after.hit_ids == before.hit_ids);
  CHECK(std::ranges::equal(before.tracks, after.tracks, {}, q_over_pt, q_over_pt));
}

TEST_CASE_METHOD(RandomSample, "A shift in time changes only the times", "[property]") {
  constexpr std::int64_t furthest = 100'000'000'000'000;  // frames: 47 years
  const std::int64_t frames = std::uniform_int_distribution{-furthest, furthest}(random);
  const std::int64_t offset = std::uniform_int_distribution{0, 1'000'000}(random);
  for (Hit& hit : sample.hits) hit.frame += frames;
  const std::int64_t shift = frame_time(sample.geometry.layers[0], frames).begin + offset;
  for (Layer& layer : sample.geometry.layers) layer.frame_offset += offset;
  for (Track& track : before.tracks) track.time = {track.time.begin + shift, track.time.end + shift};
  for (Vertex& vertex : before.vertices) vertex.time = {vertex.time.begin + shift, vertex.time.end + shift};
  CHECK(identical(before, reconstruct(sample)));
}

TEST_CASE_METHOD(RandomSample, "Shuffled rows with any 64-bit ids give the same tracks, by those ids", "[property]") {
  const std::uint64_t factor = random() | 1U;  // odd, so that no two ids meet
  for (Hit& hit : sample.hits) hit.id *= factor;
  for (std::uint64_t& id : before.hit_ids) id *= factor;
  std::ranges::shuffle(sample.hits, random);
  CHECK(identical(before, reconstruct(sample)));
}

TEST_CASE_METHOD(RandomSample, "Noise in other frames changes nothing", "[property]") {
  const std::int64_t last_frame = sample.hits.back().frame;
  const LabelledSample noise = simulate(sample.geometry, {.seed = random(), .events = 4, .dn_deta = 0, .noise = 10});
  for (Hit hit : noise.hits) {
    hit.id += sample.hits.size();
    hit.frame = hit.frame % 2 == 0 ? last_frame + 1 + hit.frame : -hit.frame;
    sample.hits.push_back(hit);
  }
  CHECK(identical(before, reconstruct(sample)));
}

TEST_CASE("Noise on the far side of the detector leaves the tracks of a frame alone", "[property]") {
  const std::uint64_t seed = GENERATE(11U, 12U, 13U);
  Collision collision = fan(400, 0.7);
  std::erase_if(collision.particles, [](const Emission& particle) { return particle.momentum[0] < 0.4; });
  LabelledSample sample = shoot(Its2::geometry(), {collision}, {.seed = seed});
  const HitLists quiet = hit_lists(reconstruct(sample));
  REQUIRE(quiet.size() == collision.particles.size());
  for (Hit hit : simulate(sample.geometry, {.seed = seed, .dn_deta = 0, .noise = 400}).hits) {
    hit.id += 1'000'000;
    if (hit.x < 0) sample.hits.push_back(hit);
  }
  const HitLists noisy = hit_lists(reconstruct(sample));
  const auto lost = std::ranges::count_if(quiet, [&](const auto& list) { return !noisy.contains(list); });
  CHECK(lost <= borderline_share * quiet.size());  // the odds of a hit depend on its layer's occupancy
}

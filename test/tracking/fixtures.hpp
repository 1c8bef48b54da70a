#pragma once

#include <catch2/catch.hpp>
#include <geometry/its2.hpp>
#include <memory>
#include <score/score.hpp>
#include <set>
#include <simulate/simulate.hpp>
#include <tracking/beam.hpp>
#include <tracking/conditions.hpp>
#include <tracking/settings.hpp>

/// The pipeline is compiled once, in fixtures.cpp, for all tests of it.
namespace trellis::test {

class Its2Tracker {
 public:
  explicit Its2Tracker(const Geometry& geometry = Its2::geometry(), const Settings& settings = {});
  ~Its2Tracker();
  const Result& run(std::span<const Hit> hits, const Conditions& conditions = {});
  const Result& run_from_device_memory(std::span<const Hit> hits);
  /// Through compact hits and Tracker::run_to_views, whose Views are then copied.
  Result run_compact_to_views(std::span<const Hit> hits);
  const Result& find_seed_vertices(std::span<const Hit> hits);
  const Result& follow(std::span<const Hit> hits, std::span<const Seed> seeds);
  [[nodiscard]] std::vector<std::string> warnings(LayerMask layers_with_hits = all_layers) const;

 private:
  struct Implementation;
  std::unique_ptr<Implementation> implementation_;
};

/// The working memory that a copy of the hits takes on this back end.
std::size_t bytes_of_copy(std::span<const Hit> hits);

Result run_pool(int threads, const LabelledSample& sample, const Settings& settings = {});
Result follow_in_pool(int threads, const LabelledSample& sample, std::span<const Seed> seeds);
BeamEstimate measure_beam_of(const Geometry& geometry, std::span<const Hit> hits);

inline Result reconstruct(const LabelledSample& sample, const Settings& settings = {},
                          const Conditions& conditions = {}) {
  return Its2Tracker{sample.geometry, settings}.run(sample.hits, conditions);
}

inline LabelledSample bundled(const std::string& name) { return io::read_labelled_sample(TRELLIS_DATA_DIR "/" + name); }

struct Moments {
  double count = 0, sum = 0, squares = 0;
  void add(double value) {
    count += 1;
    sum += value;
    squares += value * value;
  }
  [[nodiscard]] double mean() const { return sum / count; }
  [[nodiscard]] double width() const { return std::sqrt(squares / count - mean() * mean()); }
};

using HitLists = std::set<std::vector<std::uint64_t>>;

inline std::vector<std::uint64_t> hit_list(const Result& result, const Track& track) {
  return {result.hits_of(track).begin(), result.hits_of(track).end()};
}

inline HitLists hit_lists(const Result& result) {
  HitLists lists;
  for (const Track& track : result.tracks) lists.insert(hit_list(result, track));
  return lists;
}

/// The share of the tracks of either result that the other has too.
inline double agreement(const Result& one, const Result& other) {
  const HitLists first = hit_lists(one), second = hit_lists(other);
  const auto common = std::ranges::count_if(first, [&](const auto& list) { return second.contains(list); });
  return static_cast<double>(common) / static_cast<double>(std::max(first.size(), second.size()));
}

inline bool identical(const Result& a, const Result& b) {
  const auto same_track = [](const Track& s, const Track& t) {
    return s.at_beam.q_over_pt == t.at_beam.q_over_pt && s.at_beam.covariance == t.at_beam.covariance &&
           s.chi2 == t.chi2 && s.time == t.time && s.vertex == t.vertex && s.first_hit == t.first_hit;
  };
  const auto same_vertex = [](const Vertex& v, const Vertex& w) {
    return v.x == w.x && v.z == w.z && v.time == w.time;
  };
  return a.hit_ids == b.hit_ids && std::ranges::equal(a.tracks, b.tracks, same_track) &&
         std::ranges::equal(a.vertices, b.vertices, same_vertex);
}

inline Emission pion(double pt, double eta, double phi, int charge = 1) {
  return {211 * charge, {pt * std::cos(phi), pt * std::sin(phi), pt * std::sinh(eta)}};
}

inline constexpr double golden_angle = 2.39996;  ///< rad; its multiples spread most evenly

/// Pions of both charges, spread evenly in azimuth and over |eta| < 0.8.
inline Collision fan(int count, double pt, Triple position = {}, double time = 1) {
  Collision collision{position, time};
  for (int i = 0; i < count; ++i) {
    const double part = (i + 0.5) / count;
    collision.particles.push_back(pion(pt, 1.6 * part - 0.8, golden_angle * i, i % 2 == 0 ? 1 : -1));
  }
  return collision;
}

inline LabelledSample shoot(const Geometry& geometry, const std::vector<Collision>& collisions,
                            SimulationSettings settings = {}) {
  settings.efficiency = 1;
  return simulate(geometry, settings, collisions);
}

inline LabelledSample pair_with_one_first_hit() {
  const Collision pair{{}, 1, {pion(5, 0.1, 1), pion(5, 0.1, 1, -1)}};
  LabelledSample sample = shoot(Its2::geometry(), {pair}, {.staves = false, .scattering = false, .smearing = false});
  sample.hits.erase(std::ranges::find(sample.hits, 0, &Hit::layer));
  return sample;
}

inline LabelledSample pp_collisions(const Geometry& geometry = Its2::geometry(), int events = 60,
                                    std::uint64_t seed = 1) {
  return simulate(geometry, {.seed = seed, .events = events, .rate = 150, .dn_deta = 12, .noise = 5});
}

}  // namespace trellis::test

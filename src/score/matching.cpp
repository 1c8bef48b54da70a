#include <fmt/format.h>
#include <algorithm>
#include <io/check_argument.hpp>
#include <map>
#include <score/matching.hpp>
#include <tuple>

namespace trellis {
namespace {

using HitIndex = std::unordered_map<std::uint64_t, std::size_t>;

std::vector<std::size_t> find_hits(const FoundTrack& track, const HitIndex& index) {
  const auto refuse = [&](const std::string& cause) {
    throw std::invalid_argument{fmt::format("track {} {}", track.id, cause)};
  };
  if (std::ssize(track.hit_ids) < fewest_track_hits) refuse(fmt::format("has under {} hits", fewest_track_hits));
  std::vector<std::size_t> hits;
  for (const std::uint64_t id : track.hit_ids) {
    const auto found = index.find(id);
    if (found == index.end()) refuse(fmt::format("has hit {}, which is not in the sample", id));
    if (std::ranges::count(hits, found->second) > 0) refuse(fmt::format("has hit {} twice", id));
    hits.push_back(found->second);
  }
  return hits;
}

TrackLabel label_track(const LabelledSample& sample, const std::vector<std::size_t>& hits) {
  TrackLabel label;
  std::ptrdiff_t own = 0;
  for (const std::size_t hit : hits) {
    const std::uint64_t particle = sample.truth[hit];
    const auto votes = std::ranges::count(hits, particle, [&](std::size_t other) { return sample.truth[other]; });
    if (particle != 0 && votes > own) {
      own = votes;
      label.particle = particle;
    }
  }
  for (const std::size_t hit : hits) {
    if (own == 0 || sample.truth[hit] != label.particle) label.wrong_layers |= layer_bit(sample.hits[hit].layer);
  }
  label.matches = static_cast<double>(own) >= min_purity * static_cast<double>(hits.size());
  return label;
}

}  // namespace

void check_min_layers(int min_layers) {
  check_argument(fewest_track_hits <= min_layers && min_layers <= max_layers,
                 fmt::format("the least number of layers must be from {} to {}", fewest_track_hits, max_layers));
}

Matching match(const LabelledSample& sample, std::span<const FoundTrack> tracks, int min_layers) {
  check_min_layers(min_layers);
  check_argument(sample.truth.size() == sample.hits.size(), "the truth needs one particle id for each hit");
  Matching matching;
  for (const TrueParticle& particle : sample.particles) matching.particles.try_emplace(particle.id);
  HitIndex index;
  for (std::size_t i = 0; i < sample.hits.size(); ++i) {
    const Hit& hit = sample.hits[i];
    if (hit.layer < 0 || hit.layer >= max_layers || !index.emplace(hit.id, i).second) {
      throw std::invalid_argument{fmt::format("hit {} is on no layer, or shares its id with another", hit.id)};
    }
    if (sample.truth[i] == 0) continue;
    ParticleLabel& particle = matching.particles[sample.truth[i]];
    particle.hits.push_back(i);
    particle.layers |= layer_bit(hit.layer);
  }
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    const std::vector<std::size_t> hits = find_hits(tracks[i], index);
    const TrackLabel& label = matching.tracks.emplace_back(label_track(sample, hits));
    if (!label.matches) continue;
    ParticleLabel& particle = matching.particles.at(label.particle);
    particle.found = particle.found || std::ssize(hits) >= min_layers;
    LayerMask layers = 0;
    for (const std::size_t hit : hits) layers |= layer_bit(sample.hits[hit].layer);
    if (label.wrong_layers == 0 && layers == particle.layers && !particle.perfect_track) particle.perfect_track = i;
  }
  return matching;
}

std::vector<std::optional<std::size_t>> match(const LabelledSample& sample, std::span<const FoundVertex> found) {
  constexpr double window = 0.5;  // mm in z
  // A vertex with a vaguer time would match whichever collision of the run lies near it.
  const double longest_time = 2 * std::ranges::max(sample.geometry.layers, {}, &Layer::frame_length).frame_length;
  std::multimap<double, std::size_t> by_time;
  for (std::size_t i = 0; i < sample.vertices.size(); ++i) by_time.emplace(sample.vertices[i].t, i);

  std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const FoundVertex& vertex = found[i];
    if (vertex.t_max > vertex.t_min + longest_time) continue;
    for (auto at = by_time.lower_bound(vertex.t_min); at != by_time.end() && at->first <= vertex.t_max; ++at) {
      const double distance = std::abs(vertex.z - sample.vertices[at->second].z);
      if (distance < window) pairs.emplace_back(distance, at->second, i);
    }
  }
  std::ranges::sort(pairs);
  std::vector<std::optional<std::size_t>> partners(sample.vertices.size());
  std::vector<bool> taken(found.size());
  for (const auto& [distance, truth, candidate] : pairs) {
    if (partners[truth] || taken[candidate]) continue;
    partners[truth] = candidate;
    taken[candidate] = true;
  }
  return partners;
}

}  // namespace trellis

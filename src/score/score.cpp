#include <array>
#include <cmath>
#include <io/check_argument.hpp>
#include <numbers>
#include <score/matching.hpp>
#include <score/score.hpp>
#include <score/tally.hpp>
#include <unordered_set>

namespace trellis {
namespace {

using statistics::median;
using statistics::Rate;
using statistics::width;

constexpr double endless = std::numeric_limits<double>::infinity();
constexpr std::array pt_edges{0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.9, 2.0, 10.0, 100.0, endless};  // GeV
constexpr double soft_low = 0.05, soft_high = 0.15;                                             // GeV
constexpr double overlap_distance = 8;  // mm; two hits of a layer that are further apart are from two turns
constexpr int electron_pdg = 11;
constexpr int eta_bins = 10;
constexpr double widest_eta = 10;  // at which the bins of an endless range end

/// The ranges in which heavy-ion barrels, and the pixel detectors of pp experiments, are usually quoted.
constexpr double barrel_min_pt = 0.15, with_disks_min_pt = 0.3;  // GeV
constexpr double barrel_max_eta = 1, with_disks_max_eta = 2.5;

struct LabelledParticle {
  const TrueParticle* particle;
  const ParticleLabel* label;
  TrueParameters truth;
};

bool in_eta_range(double eta, const Score& score) { return score.min_eta < eta && eta < score.max_eta; }

/// The charged particles in the range of eta.
std::vector<LabelledParticle> list_particles(const LabelledSample& sample, const Matching& matching,
                                             const Score& score) {
  std::vector<LabelledParticle> list;
  for (const TrueParticle& particle : sample.particles) {
    const ParticleLabel& label = matching.particles.at(particle.id);
    const TrueParameters truth = true_parameters(particle, sample.geometry.beam);
    const bool is_charged = particle.charge != 0 || !label.hits.empty();
    if (is_charged && in_eta_range(truth.eta, score)) list.push_back({&particle, &label, truth});
  }
  return list;
}

void score_efficiency(const LabelledSample& sample, std::span<const FoundTrack> tracks, const Matching& matching,
                      const std::vector<LabelledParticle>& particles, Score& score) {
  const bool measures_pt = has_field(sample.geometry);
  const auto tally_of = [&](double low_pt, double high_pt, double low_eta = -endless, double high_eta = endless) {
    const auto holds = [&](double pt, double eta) {
      return low_pt < pt && pt <= high_pt && low_eta < eta && eta <= high_eta && in_eta_range(eta, score);
    };
    Tally tally{score.min_layers, measures_pt};
    for (const auto& [particle, label, truth] : particles) {
      if (particle->primary && holds(truth.pt, truth.eta)) tally.add_particle(particle->charge, truth, *label, tracks);
    }
    const bool can_place_tracks = measures_pt || low_eta > -endless;
    for (std::size_t i = 0; i < tracks.size() && can_place_tracks; ++i) {
      if (holds(tracks[i].pt, tracks[i].eta)) tally.fake.add(!matching.tracks[i].matches);
    }
    return tally;
  };
  const Tally all = tally_of(score.min_pt, endless);
  score.findable = all.found.trials;
  score.acceptance = all.findable.value();
  score.efficiency = all.found.value();
  score.perfect = all.perfect.value();
  score.soft = tally_of(soft_low, soft_high).found.value();
  for (std::size_t i = 1; i < pt_edges.size(); ++i) {
    const double low = pt_edges[i - 1], high = pt_edges[i];
    score.by_pt.push_back(Figures{{"min_pt", low}, {"max_pt", high}} + tally_of(low, high).figures());
  }
  const auto edge = [&](double bin) {
    return std::lerp(std::max(score.min_eta, -widest_eta), std::min(score.max_eta, widest_eta), bin / eta_bins);
  };
  for (int bin = 0; bin < eta_bins; ++bin) {
    const double low = edge(bin), high = edge(bin + 1);
    score.by_eta.push_back(Figures{{"min_eta", low}, {"max_eta", high}} +
                           tally_of(score.min_pt, endless, low, high).figures());
  }
  Rate secondary;
  for (const auto& [particle, label, truth] : particles) {
    if (particle->primary || std::abs(particle->pdg) == electron_pdg || !label->findable(score.min_layers)) continue;
    if (truth.pt > score.min_pt) secondary.add(label->found);
  }
  score.secondary = secondary.value();
}

void score_purity(std::span<const FoundTrack> tracks, const Matching& matching, Score& score) {
  Rate stray, fake, impure, duplicate;
  std::unordered_set<std::uint64_t> seen;
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    const TrackLabel& label = matching.tracks[i];
    stray.add(!label.matches);
    if (!(tracks[i].pt > score.min_pt && in_eta_range(tracks[i].eta, score))) continue;
    fake.add(!label.matches);
    impure.add(label.wrong_layers != 0);
    duplicate.add(label.matches && !seen.insert(label.particle).second);
  }
  score.stray = stray.value();
  score.fake = fake.value();
  score.impure = impure.value();
  score.duplicate = duplicate.value();
}

/// Of the particle's double hits that the track touches, counts those that it holds both of.
void count_overlaps(const std::vector<Hit>& hits, const ParticleLabel& particle, const FoundTrack& track, Rate& both) {
  const auto holds = [&](const Hit& hit) { return std::ranges::count(track.hit_ids, hit.id) > 0; };
  for (std::size_t i = 0; i < particle.hits.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const Hit& one = hits[particle.hits[i]];
      const Hit& other = hits[particle.hits[j]];
      if (one.layer != other.layer || !(holds(one) || holds(other))) continue;
      if (std::hypot(one.x - other.x, one.y - other.y, one.z - other.z) < overlap_distance) {
        both.add(holds(one) && holds(other));
      }
    }
  }
}

struct Residuals {
  std::vector<double> misses, pulls;

  void add(double miss, double sigma = 0) {
    misses.push_back(miss);
    if (sigma > 0) pulls.push_back(miss / sigma);
  }
};

void score_fit(const LabelledSample& sample, std::span<const FoundTrack> tracks,
               const std::vector<LabelledParticle>& particles, Score& score) {
  Residuals pt, eta, phi, d0, z0, q_over_pt;
  std::vector<double> chi2;
  Rate overlap;
  for (const auto& [particle, label, truth] : particles) {
    if (!particle->primary || truth.pt <= score.min_pt || !label->findable(score.min_layers) || !label->perfect_track)
      continue;
    const FoundTrack& track = tracks[*label->perfect_track];
    pt.add(track.pt / truth.pt - 1);
    eta.add(track.eta - truth.eta);
    phi.add(std::remainder(track.phi - truth.phi, 2 * std::numbers::pi));
    d0.add(track.d0 - truth.d0, track.sigma_d0);
    z0.add(track.z0 - truth.z0, track.sigma_z0);
    q_over_pt.add(track.q / track.pt - particle->charge / truth.pt, track.sigma_qopt);
    chi2.push_back(track.chi2 / std::max(track.ndf, 1.0));
    count_overlaps(sample.hits, *label, track, overlap);
  }
  if (!has_field(sample.geometry)) pt = q_over_pt = {};
  score.res_pt = width(pt.misses);
  score.res_eta = width(eta.misses);
  score.res_phi = width(phi.misses);
  score.res_d0 = width(d0.misses);
  score.res_z0 = width(z0.misses);
  score.pull_qopt = width(q_over_pt.pulls);
  score.pull_d0 = width(d0.pulls);
  score.pull_z0 = width(z0.pulls);
  score.bias_pt = std::abs(median(pt.misses));
  score.chi2 = median(chi2);
  score.overlap = overlap.value();
}

void score_vertices(const LabelledSample& sample, const std::vector<FoundVertex>& found, Score& score) {
  const std::vector<std::optional<std::size_t>> partners = match(sample, found);
  Rate efficiency;
  Rate fake{std::ssize(found), std::ssize(found)};
  std::vector<double> transverse, along;
  for (std::size_t i = 0; i < partners.size(); ++i) {
    const TrueVertex& truth = sample.vertices[i];
    const std::optional<std::size_t> partner = partners[i];
    if (truth.charged >= min_findable_charged) efficiency.add(partner.has_value());
    if (!partner) continue;
    --fake.successes;
    transverse.push_back(found[*partner].x - truth.x);
    transverse.push_back(found[*partner].y - truth.y);
    along.push_back(found[*partner].z - truth.z);
  }
  score.has_vertices = true;
  score.vertex_efficiency = efficiency.value();
  score.vertex_fake = fake.value();
  score.vertex_res_xy = width(transverse);
  score.vertex_res_z = width(along);
}

}  // namespace

TrueParameters true_parameters(const TrueParticle& particle, const Beam& beam) {
  const double pt = std::hypot(particle.px, particle.py);
  const double x = particle.x - beam.x - beam.slope_x * (particle.z - beam.z);
  const double y = particle.y - beam.y - beam.slope_y * (particle.z - beam.z);
  // The particle's transverse momentum against a tilted beam, which moves on as the particle goes along z.
  const double px = particle.px - beam.slope_x * particle.pz, py = particle.py - beam.slope_y * particle.pz;
  const double back = (x * particle.px + y * particle.py) / (px * particle.px + py * particle.py);
  return {.pt = pt,
          .eta = std::asinh(particle.pz / pt),
          .phi = std::atan2(particle.py, particle.px),
          .d0 = ((y - back * py) * particle.px - (x - back * px) * particle.py) / pt,
          .z0 = particle.z - back * particle.pz};
}

ScoreRange with_defaults(const ScoreRange& range, const Geometry& geometry) {
  const bool has_disks = count_layers(geometry).barrels < std::ssize(geometry.layers);
  const double max_eta = range.max_eta.value_or(has_disks ? with_disks_max_eta : barrel_max_eta);
  return {range.min_pt.value_or(has_disks ? with_disks_min_pt : barrel_min_pt), max_eta,
          range.min_eta.value_or(-max_eta), range.min_layers};
}

bool has_field(const Geometry& geometry) {
  constexpr float weakest = 1e-3F;  // T; below it a tracker gives every track a nominal pT
  return std::abs(geometry.bz) >= weakest;
}

Score score(const LabelledSample& sample, const Reconstruction& found, const ScoreRange& range) {
  validate(sample.geometry);
  const ScoreRange limits = with_defaults(range, sample.geometry);
  Score score{.min_pt = *limits.min_pt,
              .min_eta = *limits.min_eta,
              .max_eta = *limits.max_eta,
              .min_layers = limits.min_layers,
              .hits = std::ssize(sample.hits),
              .tracks = std::ssize(found.tracks)};
  check_argument(score.min_pt >= 0 && score.min_eta < score.max_eta,
                 "the range to score needs pT >= 0, and min_eta below max_eta");
  const Matching matching = match(sample, found.tracks, score.min_layers);
  const std::vector<LabelledParticle> particles = list_particles(sample, matching, score);
  score_efficiency(sample, found.tracks, matching, particles, score);
  score_purity(found.tracks, matching, score);
  score_fit(sample, found.tracks, particles, score);
  if (found.vertices) score_vertices(sample, *found.vertices, score);
  return score;
}

Score score(const LabelledSample& sample, const Result& result, const ScoreRange& range) {
  return score(sample, to_reconstruction(result), range);
}

std::vector<std::pair<std::string_view, std::int64_t>> Score::counts() const {
  return {{"hits", hits}, {"tracks", tracks}, {"findable", findable}};
}

std::vector<std::pair<std::string_view, double>> Score::figures() const {
  std::vector<std::pair<std::string_view, double>> all{{"acceptance", acceptance}, {"efficiency", efficiency},
                                                       {"perfect", perfect},       {"soft", soft},
                                                       {"secondary", secondary},   {"fake", fake},
                                                       {"impure", impure},         {"duplicate", duplicate},
                                                       {"res_pt", res_pt},         {"res_eta", res_eta},
                                                       {"res_phi", res_phi},       {"res_d0", res_d0},
                                                       {"res_z0", res_z0},         {"pull_qopt", pull_qopt},
                                                       {"pull_d0", pull_d0},       {"pull_z0", pull_z0},
                                                       {"stray", stray},           {"overlap", overlap},
                                                       {"bias_pt", bias_pt},       {"chi2", chi2}};
  if (has_vertices) {
    all.insert(all.end(), {{"vertex_efficiency", vertex_efficiency},
                           {"vertex_fake", vertex_fake},
                           {"vertex_res_xy", vertex_res_xy},
                           {"vertex_res_z", vertex_res_z}});
  }
  return all;
}

}  // namespace trellis

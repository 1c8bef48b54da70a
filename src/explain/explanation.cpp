#include <fmt/format.h>

#include <algorithm>
#include <explain/causes.hpp>
#include <explain/explanation.hpp>
#include <map>

namespace trellis::explain {

LossQuery query_about(const LabelledSample& sample) {
  std::unordered_map<std::uint64_t, int> index_of;
  for (int i = 0; i < std::ssize(sample.particles); ++i) index_of.emplace(sample.particles[i].id, i);
  LossQuery query;
  for (const std::uint64_t id : sample.truth) {
    const auto known = index_of.find(id);
    query.particle_of_hit.push_back(known == index_of.end() ? -1 : known->second);
  }
  return query;
}

Explanation::Explanation(const LabelledSample& sample, const LossReport& report)
    : sample_{sample},
      report_{report},
      matching_{match(sample, to_reconstruction(report.result).tracks)},
      of_particle_(sample.particles.size()) {
  for (const Loss& loss : report.losses) {
    std::vector<Loss>& own = of_particle_[loss.particle];
    const auto earlier = std::ranges::find(own, loss.pass, &Loss::pass);
    if (earlier == own.end()) {
      own.push_back(loss);
    } else if (loss.is_further_than(*earlier)) {
      *earlier = loss;
    }
  }
}

const ParticleLabel& Explanation::label_of(std::size_t particle) const {
  return matching_.particles.at(sample_.particles[particle].id);
}

Loss Explanation::furthest_of(std::size_t particle) const {
  const auto is_nearer = [](const Loss& one, const Loss& other) { return other.is_further_than(one); };
  return of_particle_[particle].empty() ? Loss{} : std::ranges::max(of_particle_[particle], is_nearer);
}

std::string Explanation::tell(const Loss& loss) const {
  const Reason reason = reason_for(loss);
  std::string text = fmt::format("{}, {}: {}", reason.stage, reason.cut, describe(loss));
  if (loss.outer >= 0) text += fmt::format(" (from hit {}", sample_.hits[loss.outer].id);
  if (loss.inner >= 0) text += fmt::format(" to hit {}", sample_.hits[loss.inner].id);
  return loss.outer >= 0 ? text + ")" : text;
}

std::string Explanation::story_of(std::size_t particle) const {
  const Result& result = report_.result;
  const TrueParticle& truth = sample_.particles[particle];
  const TrueParameters at = true_parameters(truth, sample_.geometry.beam);
  const ParticleLabel& label = label_of(particle);
  std::string text =
      fmt::format("particle {}: {} {}, pT {:.3f} GeV, eta {:.2f}, phi {:.2f}, d0 {:.2f} mm, z0 {:.1f} mm\n", truth.id,
                  truth.primary ? "primary" : "secondary", truth.pdg, at.pt, at.eta, at.phi, at.d0, at.z0);
  std::optional<std::size_t> own_track;
  for (const std::size_t index : label.hits) {
    const Hit& hit = sample_.hits[index];
    text += fmt::format("  hit {} on layer {}", hit.id, hit.layer);
    for (std::size_t track = 0; track < result.tracks.size(); ++track) {
      if (std::ranges::count(result.hits_of(result.tracks[track]), hit.id) == 0) continue;
      const TrackLabel& holder = matching_.tracks[track];
      const bool is_own = holder.matches && holder.particle == truth.id;
      if (is_own && label.found) own_track = own_track.value_or(track);
      const std::string whose = holder.matches ? fmt::format("of particle {}", holder.particle) : "a fake";
      text +=
          fmt::format(": in track {} ({}, from pass {})", track, is_own ? "its own" : whose, result.tracks[track].pass);
    }
    text += '\n';
  }
  for (const Loss& loss : of_particle_[particle]) {
    if (own_track && loss.pass >= result.tracks[*own_track].pass) break;
    text += fmt::format("pass {}: {}\n", loss.pass, tell(loss));
  }
  if (own_track) return text + fmt::format("pass {}: found, as track {}\n", result.tracks[*own_track].pass, *own_track);
  if (!label.findable())
    return text + fmt::format("not findable: it has hits on under {} layers\n", min_findable_layers);
  return text + fmt::format("lost at {}\n", tell(furthest_of(particle)));
}

std::string Explanation::table_of_losses(const ScoreRange& range) const {
  struct Losses {
    int primaries = 0, secondaries = 0;
    std::uint64_t example = 0;
  };
  const ScoreRange limits = with_defaults(range, sample_.geometry);
  Losses findable, lost;
  std::map<std::pair<std::string_view, std::string_view>, Losses> by_cut;
  for (std::size_t particle = 0; particle < sample_.particles.size(); ++particle) {
    const TrueParticle& truth = sample_.particles[particle];
    const TrueParameters at = true_parameters(truth, sample_.geometry.beam);
    if (!label_of(particle).findable() || at.pt <= *limits.min_pt || std::abs(at.eta) >= *limits.max_eta) continue;
    const auto count = [&](Losses& losses) {
      if (losses.primaries == 0) losses.example = truth.id;
      ++(truth.primary ? losses.primaries : losses.secondaries);
    };
    count(findable);
    if (label_of(particle).found) continue;
    const Reason reason = reason_for(furthest_of(particle));
    count(lost);
    count(by_cut[{reason.stage, reason.cut}]);
  }
  std::vector<std::pair<std::pair<std::string_view, std::string_view>, Losses>> rows(by_cut.begin(), by_cut.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.second.primaries; });

  constexpr auto row = "  {:<10}{:<20}{:>10}{:>13}{:>12}\n";
  std::string text = fmt::format("pT > {} GeV, |eta| < {}\n", *limits.min_pt, *limits.max_eta);
  text += fmt::format(row, "stage", "cut", "primaries", "secondaries", "example");
  for (const auto& [cut, losses] : rows)
    text += fmt::format(row, cut.first, cut.second, losses.primaries, losses.secondaries, losses.example);
  return text + fmt::format("  {:<30}{:>10}{:>13}\n", "lost", lost.primaries, lost.secondaries) +
         fmt::format("  {:<30}{:>10}{:>13}\n", "findable", findable.primaries, findable.secondaries);
}

}  // namespace trellis::explain

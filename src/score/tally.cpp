#include <score/tally.hpp>

namespace trellis {

void Tally::add_particle(int charge, const TrueParameters& truth, const ParticleLabel& label,
                         std::span<const FoundTrack> tracks) {
  findable.add(label.findable(min_layers));
  if (!label.findable(min_layers)) return;
  found.add(label.found);
  perfect.add(label.perfect_track.has_value());
  if (!label.perfect_track) return;
  const FoundTrack& track = tracks[*label.perfect_track];
  // The miss of q/pT stays Gaussian for a track that hardly bends, unlike that of pT.
  if (measures_pt) pt.push_back((track.q / track.pt - charge / truth.pt) * truth.pt);
  d0.push_back(track.d0 - truth.d0);
  z0.push_back(track.z0 - truth.z0);
}

Figures Tally::figures() const {
  Figures row;
  const auto add = [&](const std::string& name, double value, double error) {
    row.emplace_back(name, value);
    row.emplace_back(name + "_error", error);
  };
  const auto add_width = [&](const std::string& name, const std::vector<double>& misses) {
    const double width = statistics::width(misses);
    add(name, width, statistics::width_error(width, misses.size()));
  };
  row.emplace_back("particles", findable.trials);
  row.emplace_back("findable", findable.successes);
  row.emplace_back("tracks", fake.trials);
  add("acceptance", findable.value(), findable.error());
  add("efficiency", found.value(), found.error());
  add("perfect", perfect.value(), perfect.error());
  add("fake", fake.value(), fake.error());
  add_width("res_pt", pt);
  add_width("res_d0", d0);
  add_width("res_z0", z0);
  return row;
}

}  // namespace trellis

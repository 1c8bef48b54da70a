#include <bit>
#include <simulate/ideal_tracks.hpp>
#include <simulate/track_information.hpp>
#include <simulate/transport.hpp>

namespace trellis {
namespace {

using namespace simulation;

constexpr int tracks_per_fan = 128;  // they give a mean, or an acceptance, to about 0.01

/// The number of standard deviations below which a share of a Gaussian lies, by Newton's method.
double normal_quantile(double share) {
  constexpr int rounds = 12;  // enough for a share of 0.001
  double x = 0;
  for (int round = 0; round < rounds; ++round)
    x -= (std::erfc(-x / std::numbers::sqrt2) / 2 - share) * std::sqrt(2 * pi) * std::exp(x * x / 2);
  return x;
}

/// The tracks lie on a lattice in eta, z and phi, which fills their ranges more evenly than random numbers do.
Particle fan_member(const Fan& fan, int index, int pdg, const Beam& beam) {
  constexpr double z_turns = 49,
                   phi_turns = tracks_per_fan * std::numbers::sqrt3;  // irrational, so never in step with staves
  const auto share = [&](double turns) { return std::fmod((index + 0.5) * turns / tracks_per_fan, 1.0); };
  return {species_of(pdg), beam_point(beam, beam.z + beam.sigma_z * normal_quantile(share(z_turns))),
          momentum_of(fan.pt, std::lerp(fan.eta.low, fan.eta.high, share(1)), 2 * pi * share(phi_turns))};
}

bool gives_hit(const Crossing& crossing) {
  return crossing.is_sensor() &&
         !Readout::is_dead(crossing.shell->layer, *crossing.surface, crossing.particle.position);
}

IdealTrack count_along(std::span<const Crossing> path, const Transport& transport) {
  IdealTrack track;
  LayerMask layers = 0;
  for (const Crossing& crossing : path) {
    if (!crossing.is_sensor() && transport.has_left(crossing.particle)) continue;
    track.x_over_x0 += crossing.material.x_over_x0;
    if (!crossing.is_sensor()) track.passive_x_over_x0 += crossing.material.x_over_x0;
    if (!gives_hit(crossing)) continue;
    ++track.hits;
    layers |= layer_bit(crossing.shell->index);
  }
  track.layers = std::popcount(layers);
  return track;
}

void add_errors(IdealTrack& track, const Particle& start, std::span<const Crossing> path, const Motion& motion,
                const SimulationSettings& settings, const IdealFit& fit, Random& random) {
  const bool has_field = fit.nominal_pt == 0;
  TrackInformation information;
  LayerMask layers = 0;
  for (auto i = std::ssize(path) - 1; i >= 0; --i) {
    const Crossing& crossing = path[i];
    if (settings.scattering) {
      Particle assumed = crossing.particle;
      if (!has_field) assumed.momentum *= fit.nominal_pt / transverse(assumed.momentum);
      information.add_scattering(scattering_angle(crossing.particle, crossing.material),
                                 scattering_angle(assumed, crossing.material));
    }
    if (gives_hit(crossing) && random.chance(settings.efficiency)) {
      const SensorAxes axes = sensor_axes(crossing.shell->layer, *crossing.surface, crossing.particle.position);
      information.add_hit(crossing.particle, axes.u, axes.v, crossing.shell->layer);
      layers |= layer_bit(crossing.shell->index);
    }
    if (layers == 0) continue;
    const Crossing before = i > 0 ? path[i - 1] : Crossing{.particle = start};
    information.move_back(flight_jacobian(motion, before.particle, settings.energy_loss ? before.material.g_per_cm2 : 0,
                                          crossing.flight - before.flight));
  }
  if (std::popcount(layers) < fit.min_layers) return;
  const Matrix5 covariance = information.covariance(has_field);
  const double tan_lambda = start.momentum.z() / transverse(start.momentum);
  const Deviation of_inverse_pt{0, 0, 0, tan_lambda, 1};
  if (has_field) track.sigma_pt = std::sqrt(of_inverse_pt.dot(covariance * of_inverse_pt));
  track.sigma_d0 = std::sqrt(covariance(0, 0));
  track.sigma_z0 = std::sqrt(covariance(1, 1)) * std::hypot(1, tan_lambda);
}

}  // namespace

std::vector<std::vector<IdealTrack>> ideal_tracks(const Geometry& geometry, const SimulationSettings& settings,
                                                  std::span<const int> species, std::span<const Fan> fans,
                                                  const std::optional<IdealFit>& fit) {
  SimulationSettings ideal = settings;
  ideal.scattering = false;
  ideal.max_turns = 0.5;
  Transport transport{geometry, ideal};
  Random random{1, Random::Stream::readout};  // the same hits are missing whatever the seed
  std::vector<std::vector<IdealTrack>> tracks;
  std::vector<Crossing> path;
  for (const Fan& fan : fans) {
    tracks.emplace_back();
    for (int index = 0; index < tracks_per_fan; ++index) {
      const Particle start = fan_member(fan, index, species[index % species.size()], geometry.beam);
      path.clear();
      transport.run(start, [&](const Crossing& crossing) { path.push_back(crossing); });
      IdealTrack& track = tracks.back().emplace_back(count_along(path, transport));
      if (fit && track.layers >= fit->min_layers)
        add_errors(track, start, path, transport.motion(), settings, *fit, random);
    }
  }
  return tracks;
}

}  // namespace trellis

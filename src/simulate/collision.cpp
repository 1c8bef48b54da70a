#include <algorithm>
#include <io/messages.hpp>
#include <io/text.hpp>
#include <simulate/collision.hpp>
#include <simulate/hepmc.hpp>
#include <simulate/particle.hpp>
#include <simulate/room.hpp>

namespace trellis {
namespace {

using namespace simulation;

constexpr double kaon_share = 0.12, proton_share = 0.05;  // of charged primaries, about as at the LHC

/// A neutral particle that decays to `daughter` and a negative pion.
struct Parent {
  double mass;          // GeV
  double decay_length;  // c tau, mm
  Species daughter;
};
constexpr Parent k_short{0.497611, 26.84, pion}, lambda{1.115683, 78.9, proton};
constexpr double lambda_share = 1.0 / 3;

/// The Tsallis spectrum pT (1 + (mT - m) / nT)^-n. In mT - m it is a mixture of two ratios of gamma variates.
double draw_pt(double mass, double min_pt, Random& random) {
  constexpr int power = 7;
  constexpr double temperature = 0.13;  // GeV; gives pions a mean pT of 0.5 GeV
  constexpr double flow = 1;            // per GeV of mass: heavier particles are harder
  constexpr double tail = 5;            // GeV; beyond it, too few of the whole spectrum pass min_pt
  const double scale = power * temperature * (1 + flow * mass);
  const auto pt_of = [&](double kinetic) { return std::sqrt(kinetic * (kinetic + 2 * mass)); };
  while (min_pt > tail) {
    // In y = 1 + (mT - m) / nT the spectrum is the power law y^(1 - n), times a factor below 1.
    const double y = (1 + (std::hypot(min_pt, mass) - mass) / scale) * std::pow(random.uniform(), -1.0 / (power - 2));
    if (random.chance(1 - (1 - mass / scale) / y)) return pt_of(scale * (y - 1));
  }
  const int shape = random.chance(mass / (mass + scale / (power - 2))) ? 1 : 2;
  const double numerator = random.gamma(shape);
  return pt_of(scale * numerator / random.gamma(power - shape));
}

Vector draw_momentum(double mass, const SimulationSettings& settings, Random& random) {
  double pt = draw_pt(mass, settings.min_pt, random);
  while (pt < settings.min_pt) pt = draw_pt(mass, settings.min_pt, random);
  const double phi = random.angle();
  const double eta = random.uniform(-settings.max_eta, settings.max_eta);
  return momentum_of(pt, eta, phi);
}

int draw_sign(Random& random) { return random.chance(0.5) ? 1 : -1; }

Emission draw_primary(const SimulationSettings& settings, Random& random) {
  const double choice = random.uniform();
  const Species species = choice < proton_share ? proton : choice < proton_share + kaon_share ? kaon : pion;
  const int pdg = draw_sign(random) * species.pdg;
  return {pdg, to_triple(draw_momentum(species.mass, settings, random))};
}

void add_decay(std::vector<Emission>& particles, const SimulationSettings& settings, Random& random) {
  const Parent parent = random.chance(lambda_share) ? lambda : k_short;
  const Vector momentum = draw_momentum(parent.mass, settings, random);
  const Vector beta_gamma = momentum / parent.mass;
  const Triple origin = to_triple(beta_gamma * parent.decay_length * random.exponential());

  const double mass = parent.daughter.mass;
  const double energy = (parent.mass * parent.mass + mass * mass - pion.mass * pion.mass) / (2 * parent.mass);
  const double cos_theta = random.uniform(-1, 1);
  const double sin_theta = std::sqrt(1 - cos_theta * cos_theta);
  const double phi = random.angle();
  const Vector at_rest = std::sqrt(energy * energy - mass * mass) *
                         Vector{sin_theta * std::cos(phi), sin_theta * std::sin(phi), cos_theta};
  const double gamma = std::sqrt(1 + beta_gamma.squaredNorm());
  const Vector boosted = at_rest + beta_gamma * (beta_gamma.dot(at_rest) / (gamma + 1) + energy);

  const int sign = draw_sign(random);
  particles.push_back({sign * parent.daughter.pdg, to_triple(boosted), origin});
  particles.push_back({-sign * pion.pdg, to_triple(momentum - boosted), origin});
}

/// A point of the beam's cross-section at its centre.
Vector draw_spot(const Beam& beam, Random& random) {
  const double x = beam.x + beam.sigma_xy * random.normal();
  const double y = beam.y + beam.sigma_xy * random.normal();
  return {x, y, beam.z};
}

Triple draw_luminous_point(const Beam& beam, Random& random) {
  const Vector spot = draw_spot(beam, random);
  return to_triple(spot + beam.sigma_z * random.normal() * Vector{beam.slope_x, beam.slope_y, 1});
}

/// With an origin, the collision lies on the beam line at its z. Particles from far off that line are then secondaries.
Collision draw_shots(const Beam& beam, const Gun& gun, Random& random) {
  Collision collision{gun.origin ? to_triple(beam_point(beam, (*gun.origin)[2])) : draw_luminous_point(beam, random)};
  const Triple offset = to_triple(to_vector(gun.origin.value_or(collision.position)) - to_vector(collision.position));
  for (int i = 0; i < gun.particles; ++i) collision.particles.emplace_back(draw_from_gun(gun, random)).offset = offset;
  return collision;
}

Collision draw_collision(const Beam& beam, const SimulationSettings& settings, Random& random) {
  Collision collision{draw_luminous_point(beam, random)};
  const double spread = settings.multiplicity_spread;
  const double mean = settings.dn_deta * 2 * settings.max_eta * std::exp(spread * (random.normal() - spread / 2));
  for (auto left = random.poisson(mean); left > 0; --left)
    collision.particles.push_back(draw_primary(settings, random));
  for (auto left = random.poisson(mean * settings.decays); left > 0; --left) {
    add_decay(collision.particles, settings, random);
  }
  return collision;
}

/// A muon that starts above the detector, aimed at a point within half its radius of the centre.
Collision draw_cosmic(const Geometry& geometry, Random& random) {
  constexpr double lowest_momentum = 2, momentum_scale = 10;  // GeV; roughly what reaches a shallow cavern
  constexpr double start_distance = 2;                        // in detector radii
  const double radius = std::ranges::max(geometry.layers, {}, &Layer::r_max).r_max;
  const double cos_zenith = std::cbrt(random.uniform());  // the flux goes as its square
  const double sin_zenith = std::sqrt(1 - cos_zenith * cos_zenith);
  const double bearing = random.angle();
  const Vector direction{sin_zenith * std::cos(bearing), -cos_zenith, sin_zenith * std::sin(bearing)};
  Vector aim = Vector::Zero();
  aim.x() = random.uniform(-radius, radius) / 2;
  aim.z() = random.uniform(-radius, radius) / 2;
  const double momentum = lowest_momentum + momentum_scale * random.exponential();
  const Vector start = aim - direction * start_distance * radius / transverse(direction);
  return {to_triple(start), 0, {{draw_sign(random) * muon.pdg, to_triple(momentum * direction)}}};
}

/// A muon along the beam, toward +z, that starts before all layers.
Collision draw_beam_particle(const Geometry& geometry, const SimulationSettings& settings, Random& random) {
  constexpr double run_up = 1;  // mm, so that it does not start on the first plane
  const Beam& beam = geometry.beam;
  const Vector spot = draw_spot(beam, random);
  Vector direction = Vector::UnitZ();
  direction.x() = beam.slope_x + settings.divergence * random.normal();
  direction.y() = beam.slope_y + settings.divergence * random.normal();
  const double first_z = std::ranges::min(geometry.layers, {}, &Layer::z_min).z_min;
  const Vector start = spot + std::min(0.0, first_z - run_up - beam.z) * direction;
  return {to_triple(start), 0, {{muon.pdg, to_triple(settings.test_beam * direction.normalized())}}};
}

Collision draw_source(const Geometry& geometry, const SimulationSettings& settings, Random& random) {
  if (settings.gun) return draw_shots(geometry.beam, *settings.gun, random);
  if (settings.cosmics) return draw_cosmic(geometry, random);
  if (settings.test_beam > 0) return draw_beam_particle(geometry, settings, random);
  return draw_collision(geometry.beam, settings, random);
}

/// A generator that has moved its collision off the origin has taken care of the luminous region.
std::vector<Collision> read_collisions(const Geometry& geometry, const SimulationSettings& settings, Random& random) {
  std::vector<Collision> collisions =
      read_hepmc(settings.hepmc, std::int64_t{settings.events} * settings.pile_up, geometry);
  for (Collision& collision : collisions) {
    if (collision.position == Triple{}) collision.position = draw_luminous_point(geometry.beam, random);
  }
  return collisions;
}

}  // namespace

std::vector<int> parse_species(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Species>, 5> known{
      {{"electron", electron}, {"muon", muon}, {"pion", pion}, {"kaon", kaon}, {"proton", proton}}};
  name = io::trim(name);
  if (int pdg = 0; io::parse_plain(name, pdg)) return {species_of(pdg).pdg};
  const int charge = name.ends_with('+') ? 1 : name.ends_with('-') ? -1 : 0;
  const std::string word = io::normal_name(name.substr(0, name.size() - std::abs(charge)));
  for (const auto& [own, species] : known) {
    if (word != own) continue;
    return charge == 0 ? std::vector{species.pdg, -species.pdg} : std::vector{species.pdg * species.charge * charge};
  }
  throw std::invalid_argument{"the species " + io::excerpt(name) +
                              " is not electron, muon, pion, kaon or proton, with or without + or -, nor a PDG code"};
}

double particles_per_collision(const SimulationSettings& settings) {
  if (settings.gun) return settings.gun->particles;
  if (settings.cosmics || settings.test_beam > 0) return 1;
  return 1 + settings.dn_deta * 2 * settings.max_eta * (1 + 2 * settings.decays);
}

Emission draw_from_gun(const Gun& gun, Random& random) {
  const std::vector<int> codes = parse_species(gun.species);
  const int pdg = random.chance(0.5) ? codes.front() : codes.back();
  const double pt = gun.pt.low * std::pow(gun.pt.high / gun.pt.low, random.uniform());
  const double eta = random.uniform(gun.eta.low, gun.eta.high);
  return {pdg, to_triple(momentum_of(pt, eta, random.angle()))};
}

std::vector<Collision> generate_collisions(const Geometry& geometry, const SimulationSettings& settings) {
  constexpr double ns_per_ms = 1e6;
  const double longest_frame = std::ranges::max(geometry.layers, {}, &Layer::frame_length).frame_length;
  Random random{settings.seed, Random::Stream::collisions};
  const bool is_read = !settings.hepmc.empty();
  std::vector<Collision> collisions = is_read ? read_collisions(geometry, settings, random) : std::vector<Collision>{};
  const std::int64_t count = is_read ? std::ssize(collisions) : std::int64_t{settings.events} * settings.pile_up;
  if (!is_read) require_room_for_particles(particles_per_collision(settings) * static_cast<double>(count), geometry);
  const double start = std::ranges::max(geometry.layers, {}, &Layer::frame_offset).frame_offset;
  double time = start;
  for (std::int64_t i = 0; i < count; ++i) {
    if (const std::int64_t event = i / settings.pile_up; i % settings.pile_up == 0) {
      time = settings.rate > 0 ? time + random.exponential() * ns_per_ms / settings.rate
                               : start + (static_cast<double>(event) + 0.5) * longest_frame;
    }
    if (!is_read) collisions.push_back(draw_source(geometry, settings, random));
    collisions[i].time = time;
  }
  return collisions;
}

}  // namespace trellis

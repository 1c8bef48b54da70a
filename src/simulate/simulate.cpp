#include <fmt/format.h>
#include <algorithm>
#include <io/check_argument.hpp>
#include <simulate/digitiser.hpp>
#include <simulate/readout.hpp>
#include <simulate/room.hpp>
#include <simulate/simulate.hpp>
#include <simulate/transport.hpp>
#include <tuple>

namespace trellis {
namespace {

using namespace simulation;

constexpr double latest_collision = 0x1p53;  // ns; beyond it a double no longer tells frames apart

struct Record {
  Hit hit;
  std::uint64_t particle = 0;
  TrueCrossing crossing{};
};

void add_collision(const Collision& collision, Transport& transport, Readout& readout, LabelledSample& sample,
                   std::vector<Record>& records) {
  check_argument(std::abs(collision.time) < latest_collision, "a collision's time is not finite, or beyond 2^53 ns");
  const auto [x, y, z] = collision.position;
  TrueVertex& vertex = sample.vertices.emplace_back(TrueVertex{sample.vertices.size() + 1, x, y, z, collision.time});
  for (const Emission& emission : collision.particles) {
    const Vector origin = to_vector(collision.position) + to_vector(emission.offset);
    const Vector momentum = to_vector(emission.momentum);
    check_argument(origin.allFinite() && std::isnormal(momentum.norm()),
                   "a particle needs a finite origin and a finite momentum other than zero");
    const Species species = species_of(emission.pdg);
    const bool primary = to_vector(emission.offset).norm() < primary_distance;
    const std::uint64_t id = sample.particles.size() + 1;
    sample.particles.push_back({id, vertex.id, species.pdg, species.charge, primary, origin.x(), origin.y(), origin.z(),
                                momentum.x(), momentum.y(), momentum.z()});
    vertex.charged += sample.particles.back().is_central_primary() ? 1 : 0;

    transport.run({species, origin, momentum}, [&](const Crossing& crossing) {
      if (!crossing.is_sensor()) return;
      const Vector& point = crossing.particle.position;
      const Vector& arrival = crossing.particle.momentum;
      if (const auto hit = readout.detect(*crossing.shell, *crossing.surface, point, collision.time)) {
        records.push_back({*hit, id, {point.x(), point.y(), point.z(), arrival.x(), arrival.y(), arrival.z()}});
      }
    });
  }
}

/// Fills every frame from the first collision's to the last one's.
void add_noise(std::span<const Shell> layers, std::span<const Collision> collisions, double mean, Readout& readout,
               std::vector<Record>& records) {
  if (mean == 0 || collisions.empty()) return;
  const auto [first, last] = std::ranges::minmax_element(collisions, {}, &Collision::time);
  double frames = 0;
  for (const Shell& shell : layers) frames += 1 + (last->time - first->time) / shell.layer.frame_length;
  require_room_for_hits(frames * std::max(mean, 1.0), "noise hits or noisy frames");
  for (const Shell& shell : layers) {
    for (auto frame = frame_at(shell.layer, first->time); frame <= frame_at(shell.layer, last->time); ++frame) {
      readout.add_noise(shell, frame, mean, [&](const Hit& hit) { records.push_back({hit}); });
    }
  }
}

/// Drops the hits that fire no pixel.
std::vector<Digit> digitise(const Geometry& geometry, const SimulationSettings& settings,
                            std::span<const Collision> collisions, std::vector<Record>& records) {
  Digitiser digitiser{geometry, settings};
  std::erase_if(records, [&](const Record& record) {
    return !digitiser.add(record.hit, {record.crossing.px, record.crossing.py, record.crossing.pz});
  });
  if (settings.hot_pixels > 0 && !collisions.empty()) {
    const auto [first, last] = std::ranges::minmax_element(collisions, {}, &Collision::time);
    const double shortest_frame = std::ranges::min_element(geometry.layers, {}, &Layer::frame_length)->frame_length;
    require_room_for_hits(settings.hot_pixels * (1 + (last->time - first->time) / shortest_frame),
                          "digits of hot pixels");
    digitiser.add_hot_pixels(first->time, last->time);
  }
  return digitiser.finish();
}

/// Sorts as a readout would, so that neither the order nor the ids give away the truth.
void store_hits(std::vector<Record>& records, LabelledSample& sample) {
  std::ranges::stable_sort(records, {}, [&](const Record& record) {
    const Hit& hit = record.hit;
    const Layer& layer = sample.geometry.layers[hit.layer];
    return std::tuple{layer.frame_offset + static_cast<double>(hit.frame) * layer.frame_length, hit.layer, hit.z,
                      hit.x};
  });
  for (Record& record : records) {
    record.hit.id = sample.hits.size();
    sample.hits.push_back(record.hit);
    sample.truth.push_back(record.particle);
    sample.crossings.push_back(record.crossing);
  }
}

void require_within(const char* name, double value, double lowest, double highest) {
  check_argument(lowest <= value && value <= highest,
                 fmt::format("simulation setting {} is {}; it must be from {} to {}", name, value, lowest, highest));
}

void validate_gun(const Gun& gun) {
  constexpr double most_particles = 1e6;  // in a collision, as for the largest dn_deta
  constexpr double furthest = 1e5;        // mm; beyond any tracker
  parse_species(gun.species);
  require_within("gun_particles", gun.particles, 1, most_particles);
  for (const double pt : {gun.pt.low, gun.pt.high}) require_within("gun_pt", pt, lowest_gun_pt, highest_pt);
  for (const double eta : {gun.eta.low, gun.eta.high}) require_within("gun_eta", eta, -largest_eta, largest_eta);
  check_argument(gun.pt.low <= gun.pt.high && gun.eta.low <= gun.eta.high,
                 "simulation settings gun_pt and gun_eta need their lower end first");
  for (const double place : gun.origin.value_or(Triple{})) require_within("gun_origin", place, -furthest, furthest);
}

}  // namespace

void validate(const SimulationSettings& settings) {
  describe_simulation(settings, [](const char* name, const char*, double value, double lowest, double highest) {
    require_within(name, value, lowest, highest);
  });
  if (settings.gun) validate_gun(*settings.gun);
  const std::array sources{settings.cosmics, settings.test_beam > 0, settings.gun.has_value(), !settings.hepmc.empty()};
  check_argument(std::ranges::count(sources, true) <= 1,
                 "simulation settings cosmics, test_beam, gun and hepmc each replace the collisions; choose one");
  check_argument(settings.digits || (!settings.charge && settings.hot_pixels == 0),
                 "simulation settings charge and hot_pixels need digits");
}

LabelledSample simulate(const Geometry& geometry, const SimulationSettings& settings) {
  validate(geometry);
  validate(settings);
  return simulate(geometry, settings, generate_collisions(geometry, settings));
}

LabelledSample simulate(const Geometry& geometry, const SimulationSettings& settings,
                        std::span<const Collision> collisions) {
  validate(geometry);
  validate(settings);
  Transport transport{geometry, settings};
  Readout readout{settings};
  LabelledSample sample{geometry};
  std::vector<Record> records;
  for (const Collision& collision : collisions) add_collision(collision, transport, readout, sample, records);
  add_noise(std::span{transport.shells()}.first(geometry.layers.size()), collisions, settings.noise, readout, records);
  if (settings.digits) sample.digits = digitise(geometry, settings, collisions, records);
  store_hits(records, sample);
  return sample;
}

}  // namespace trellis

#pragma once

#include <cmath>
#include <cstdint>
#include <geometry/geometry.hpp>
#include <optional>
#include <tracking/hit.hpp>
#include <vector>

/// A sample in memory, with or without its truth.
namespace trellis {

/// A charged particle where it was made.
struct TrueParticle {
  std::uint64_t id = 0;  ///< 0 is kept for noise
  std::uint64_t vertex_id = 0;
  int pdg = 0;
  int charge = 0;
  bool primary = true;  ///< made within 1 mm of its collision
  double x = 0, y = 0, z = 0;
  double px = 0, py = 0, pz = 0;

  /// Whether it counts towards TrueVertex::charged.
  [[nodiscard]] bool is_central_primary() const {
    return primary && charge != 0 && std::abs(pz) < std::sinh(1.0) * std::hypot(px, py);
  }
};

/// A collision.
struct TrueVertex {
  std::uint64_t id = 0;
  double x = 0, y = 0, z = 0, t = 0;
  int charged = 0;  ///< primaries with |eta| < 1
};

/// Where a particle met a sensor, and its momentum on arrival.
struct TrueCrossing {
  double x = 0, y = 0, z = 0;
  double px = 0, py = 0, pz = 0;
};

/// What reconstruction reads of a sample folder.
struct Sample {
  Geometry geometry{};
  std::vector<Hit> hits{};
};

/// The same for a sample of fired pixels.
struct DigitSample {
  Geometry geometry{};
  std::vector<Digit> digits{};
};

/// Hits, and what made them.
struct LabelledSample {
  Geometry geometry{};
  std::vector<Hit> hits{};
  std::vector<std::uint64_t> truth{};  ///< for each of `hits` its particle's id, or 0 for noise
  std::vector<TrueParticle> particles{};
  std::vector<TrueVertex> vertices{};
  std::vector<TrueCrossing> crossings{};       ///< for each of `hits`; only the simulator fills it
  std::optional<std::vector<Digit>> digits{};  ///< of which the hits are the true places; only the simulator fills it
};

}  // namespace trellis

#pragma once

#include <geometry/topology.hpp>
#include <memory>
#include <span>
#include <string_view>
#include <tracking/conditions.hpp>
#include <tracking/hit.hpp>
#include <tracking/settings.hpp>
#include <vector>

namespace trellis::reco {

/// A tracker whose topology is chosen at run time.
class Engine {
 public:
  virtual ~Engine() = default;

  /// The result is valid until the next call.
  virtual const Result& run(std::span<const Hit> hits, const Conditions& conditions) = 0;
  virtual Beam estimate_beam(std::span<const Hit> hits) = 0;
  [[nodiscard]] virtual std::vector<std::string> warnings(std::span<const Hit> hits) const = 0;
};

/// A topology that the command was compiled for.
struct Layout {
  std::string_view name;
  Topology topology;
  bool from_user = false;
  std::unique_ptr<Engine> (*make_engine)(int threads, const Geometry& geometry, const Settings& settings) = nullptr;
};

/// Each generated source file adds one, before main() starts.
std::vector<Layout>& layouts();

/// The smallest that holds the geometry, the user's winning a tie, or null.
const Layout* find_layout(const Geometry& geometry);

/// Says how to add a layout for the geometry.
std::string explain_missing_layout(const Geometry& geometry);

}  // namespace trellis::reco

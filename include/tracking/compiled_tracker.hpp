#pragma once

#include <geometry/topology.hpp>
#include <memory>
#include <span>
#include <string>
#include <tracking/beam.hpp>
#include <tracking/conditions.hpp>
#include <tracking/errors.hpp>
#include <tracking/hit.hpp>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>
#include <vector>

namespace trellis {

/// A TrackerPool on the default execution space, behind a header that needs neither Kokkos nor Eigen. One source file
/// of the program compiles it for a detector:
///
///     #include <tracking/compiled_tracker_definition.hpp>
///     template class trellis::CompiledTracker<trellis::Its2>;
///
/// Only that file's compiler options matter for speed. Kokkos must be initialised for as long as a tracker lives. Each
/// function is as in TrackerPool, and a result is valid until the next call.
template <DetectorType Detector>
class CompiledTracker {
 public:
  /// Throws std::invalid_argument if the geometry or a setting is impossible.
  explicit CompiledTracker(const Geometry& geometry, const Settings& settings = {}, int threads = 1);
  CompiledTracker(CompiledTracker&& other) noexcept;
  CompiledTracker& operator=(CompiledTracker&& other) noexcept;
  ~CompiledTracker();

  const Result& run(std::span<const Hit> hits, const Conditions& conditions = {});
  const Result& find_seed_vertices(std::span<const Hit> hits, const Conditions& conditions = {});
  const Result& follow(std::span<const Hit> hits, std::span<const Seed> seeds, const Conditions& conditions = {});

  [[nodiscard]] BeamEstimate measure_beam(std::span<const Hit> hits) const;
  [[nodiscard]] Beam estimate_beam(std::span<const Hit> hits) const;
  [[nodiscard]] std::vector<std::string> warnings(LayerMask layers_with_hits = all_layers) const;
  [[nodiscard]] const Geometry& geometry() const;
  [[nodiscard]] const Settings& settings() const;

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace trellis

#pragma once

#include <memory>
#include <reco/layouts.hpp>
#include <span>
#include <tracking/beam.hpp>
#include <tracking/conditions.hpp>
#include <tracking/digit_counters.hpp>
#include <tracking/hit.hpp>
#include <tracking/losses.hpp>
#include <tracking/plan.hpp>
#include <tracking/settings.hpp>
#include <vector>

namespace trellis::reco {

inline LayerMask layers_of(std::span<const Hit> hits) {
  LayerMask layers = 0;
  for (const Hit& hit : hits) layers |= layer_bit(hit.layer);
  return layers;
}

/// A tracker whose topology is chosen at run time.
class Engine {
 public:
  virtual ~Engine() = default;

  /// The result is valid until the next call.
  virtual const Result& run(std::span<const Hit> hits, const Conditions& conditions) = 0;
  virtual BeamEstimate measure_beam(std::span<const Hit> hits) = 0;
  virtual LossReport explain_losses(std::span<const Hit> hits, const Conditions& conditions,
                                    const LossQuery& query) = 0;

  /// As Clusterer::run, with the geometry's modules and hot pixels. It sets the counters.
  virtual std::span<const Hit> cluster(std::span<const Digit> digits, DigitCounters& counters) = 0;

  /// Begins a new Stream.
  virtual void start_stream(const Conditions& conditions) = 0;
  /// Pushes hits into it, closes the frames that start before a time, and pulls.
  virtual Result feed(std::span<const Hit> hits, std::int64_t closed_before) = 0;

  [[nodiscard]] virtual const Geometry& geometry() const = 0;
  [[nodiscard]] virtual std::vector<PassPlan> plan() const = 0;
  [[nodiscard]] virtual std::vector<std::string> warnings(LayerMask layers_with_hits) const = 0;
};

/// Keeps an engine, and its buffers with it, for as long as the detector stays the same.
class EngineCache {
 public:
  EngineCache(int threads, Settings settings) : threads_{threads}, settings_{std::move(settings)} {}

  /// There must be a layout for the geometry.
  Engine& engine_for(const Geometry& geometry);
  void clear() { engine_.reset(); }

 private:
  int threads_;
  Settings settings_;
  std::unique_ptr<Engine> engine_;
  std::string detector_;
};

}  // namespace trellis::reco

#pragma once

#include <tracking/compiled_tracker.hpp>
#include <tracking/tracker_pool.hpp>

/// For the one source file that compiles a CompiledTracker.
namespace trellis {

template <DetectorType Detector>
struct CompiledTracker<Detector>::Pool : TrackerPool<Detector> {
  using TrackerPool<Detector>::TrackerPool;
};

template <DetectorType Detector>
CompiledTracker<Detector>::CompiledTracker(const Geometry& geometry, const Settings& settings, int threads)
    : pool_{std::make_unique<Pool>(threads, geometry, settings)} {}

template <DetectorType Detector>
CompiledTracker<Detector>::CompiledTracker(CompiledTracker&& other) noexcept = default;

template <DetectorType Detector>
CompiledTracker<Detector>& CompiledTracker<Detector>::operator=(CompiledTracker&& other) noexcept = default;

template <DetectorType Detector>
CompiledTracker<Detector>::~CompiledTracker() = default;

template <DetectorType Detector>
const Result& CompiledTracker<Detector>::run(std::span<const Hit> hits, const Conditions& conditions) {
  return pool_->run(hits, conditions);
}

template <DetectorType Detector>
const Result& CompiledTracker<Detector>::find_seed_vertices(std::span<const Hit> hits, const Conditions& conditions) {
  return pool_->find_seed_vertices(hits, conditions);
}

template <DetectorType Detector>
const Result& CompiledTracker<Detector>::follow(std::span<const Hit> hits, std::span<const Seed> seeds,
                                                const Conditions& conditions) {
  return pool_->follow(hits, seeds, conditions);
}

template <DetectorType Detector>
BeamEstimate CompiledTracker<Detector>::measure_beam(std::span<const Hit> hits) const {
  return pool_->measure_beam(hits);
}

template <DetectorType Detector>
Beam CompiledTracker<Detector>::estimate_beam(std::span<const Hit> hits) const {
  return pool_->estimate_beam(hits);
}

template <DetectorType Detector>
std::vector<std::string> CompiledTracker<Detector>::warnings(LayerMask layers_with_hits) const {
  return pool_->warnings(layers_with_hits);
}

template <DetectorType Detector>
const Geometry& CompiledTracker<Detector>::geometry() const {
  return pool_->geometry();
}

template <DetectorType Detector>
const Settings& CompiledTracker<Detector>::settings() const {
  return pool_->settings();
}

}  // namespace trellis

#pragma once

#include <reco/engine.hpp>
#include <tracking/tracker_pool.hpp>

namespace trellis::reco {

template <class Detector>
class PoolEngine : public Engine {
 public:
  PoolEngine(int threads, const Geometry& geometry, const Settings& settings) : pool_(threads, geometry, settings) {}

  static std::unique_ptr<Engine> make(int threads, const Geometry& geometry, const Settings& settings) {
    return std::make_unique<PoolEngine>(threads, geometry, settings);
  }

  const Result& run(std::span<const Hit> hits, const Conditions& conditions) override {
    return pool_.run(hits, conditions);
  }
  Beam estimate_beam(std::span<const Hit> hits) override { return pool_.estimate_beam(hits); }
  [[nodiscard]] std::vector<std::string> warnings(std::span<const Hit> hits) const override {
    LayerMask layers = hits.empty() ? all_layers : 0;  // an empty input is nobody's mistake
    for (const Hit& hit : hits) layers |= layer_bit(hit.layer);
    return pool_.warnings(layers);
  }

 private:
  TrackerPool<Detector, Kokkos::DefaultExecutionSpace> pool_;
};

/// A constant of this type compiles the whole pipeline for a detector and offers it to the command.
template <class Detector>
struct RegisterLayout {
  RegisterLayout(std::string_view name, bool from_user) {
    layouts().push_back({name, Detector::topology, from_user, PoolEngine<Detector>::make});
  }
};

}  // namespace trellis::reco

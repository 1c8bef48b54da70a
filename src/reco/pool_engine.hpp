#pragma once

#include <reco/engine.hpp>
#include <tracking/clusterer.hpp>
#include <tracking/explain.hpp>
#include <tracking/stream.hpp>
#include <tracking/tracker_pool.hpp>

namespace trellis::reco {

template <class Detector>
class PoolEngine : public Engine {
 public:
  PoolEngine(int threads, const Geometry& geometry, const Settings& settings)
      : pool_(threads, geometry, settings), stream_{geometry} {}

  static std::unique_ptr<Engine> make(int threads, const Geometry& geometry, const Settings& settings) {
    return std::make_unique<PoolEngine>(threads, geometry, settings);
  }

  const Result& run(std::span<const Hit> hits, const Conditions& conditions) override {
    return pool_.run(hits, conditions);
  }
  BeamEstimate measure_beam(std::span<const Hit> hits) override { return pool_.measure_beam(hits); }
  LossReport explain_losses(std::span<const Hit> hits, const Conditions& conditions, const LossQuery& query) override {
    return trellis::explain_losses<Detector>(Kokkos::DefaultExecutionSpace{}, pool_.geometry(), pool_.settings(), hits,
                                             query, conditions);
  }

  std::span<const Hit> cluster(std::span<const Digit> digits, DigitCounters& counters) override {
    const Kokkos::DefaultExecutionSpace space;
    if (!clusterer_) clusterer_.emplace(space, pool_.geometry());
    const std::span<const Hit> hits = clusterer_->run(space, digits);
    counters = clusterer_->counters();
    return hits;
  }

  void start_stream(const Conditions& conditions) override { stream_ = Stream{pool_.geometry(), conditions}; }
  Result feed(std::span<const Hit> hits, std::int64_t closed_before) override {
    stream_.push(hits);
    stream_.close_before(closed_before);
    return stream_.pull(pool_);
  }

  [[nodiscard]] const Geometry& geometry() const override { return pool_.geometry(); }
  [[nodiscard]] std::vector<PassPlan> plan() const override { return pool_.plan(); }
  [[nodiscard]] std::vector<std::string> warnings(LayerMask layers_with_hits) const override {
    return pool_.warnings(layers_with_hits == 0 ? all_layers : layers_with_hits);  // an empty input is nobody's mistake
  }

 private:
  TrackerPool<Detector, Kokkos::DefaultExecutionSpace> pool_;
  Stream stream_;
  std::optional<Clusterer<>> clusterer_;  ///< once there are digits
};

/// A constant of this type compiles the whole pipeline for a detector and offers it to the command.
template <class Detector>
struct RegisterLayout {
  RegisterLayout(std::string_view name, bool from_user) {
    Layout& layout = layouts().emplace_back(layout_of<Detector>(name));
    layout.from_user = from_user;
    layout.make_engine = PoolEngine<Detector>::make;
  }
};

}  // namespace trellis::reco

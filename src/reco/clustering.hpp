#pragma once

#include <reco/engine.hpp>
#include <tracking/cluster_monitor.hpp>

namespace trellis::reco {

/// Makes the hits of a sample from its digits. They are numbered from 0 in the order of their frames' start, so their
/// ids depend neither on the order of the digits nor on how a stream is cut.
class Clustering {
 public:
  /// Takes all digits of the next frames. The hits are valid until the next call.
  std::span<const Hit> run(Engine& engine, std::span<const Digit> digits);

  /// Forgets the digits so far, but keeps its storage.
  void restart();

  [[nodiscard]] const ClusterMonitor& monitor() const { return monitor_; }

 private:
  std::vector<Hit> hits_;
  std::uint64_t next_id_ = 0;
  ClusterMonitor monitor_;
};

}  // namespace trellis::reco

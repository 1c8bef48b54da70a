#pragma once

#include <reco/engine.hpp>
#include <reco/portion.hpp>

namespace trellis::reco {

/// Takes a sample's portions to an engine. It gives the results of a Stream, but the tracker reads each portion where
/// it lies and its result is not copied: on one thread, a Stream's copies take longer than a GPU's reconstruction.
/// A limit on memory and tables of conditions need the rest of a Stream's work, and so get one.
class Feeder {
 public:
  Feeder(Engine& engine, const Geometry& geometry, const Conditions& conditions, bool limits_memory);

  /// No later portion has a frame that starts before the time. The result is valid until the next call.
  const Result& feed(Portion& portion, std::int64_t closed_before);

 private:
  const Result& run_in_place(Portion& portion, std::int64_t closed_before);

  Engine* engine_;
  std::vector<Layer> layers_;
  bool uses_stream_;
  StreamCursor cursor_{.closed_before = start_of_time};
  std::vector<Hit> held_;  ///< of earlier portions, and needed by blocks to come
  Result own_result_;
};

}  // namespace trellis::reco

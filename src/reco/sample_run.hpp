#pragma once

#include <functional>
#include <io/condition_files.hpp>
#include <io/sample.hpp>
#include <reco/engine.hpp>
#include <reco/jobs.hpp>
#include <reco/options.hpp>

namespace trellis::reco {

/// Takes one sample from its files to its result: streamed if its rows are roughly in time order, and else whole.
class SampleRun {
 public:
  /// Is told the share of the work that is done.
  using Progress = std::function<void(double)>;

  /// Reads the first hits. It needs no Kokkos, and so can run beside another sample's reconstruction.
  SampleRun(const Job& job, const Options& options, io::Provenance provenance);

  /// Reconstructs, and puts the result in its place.
  io::RunReport finish(EngineCache& engines, const Progress& progress);

 private:
  bool stream(Engine& engine, const std::filesystem::path& folder, const Progress& progress);
  void run_whole(Engine& engine, const std::filesystem::path& folder, const Progress& progress);
  Result feed_sorted(Engine& engine);
  std::vector<Hit> read_portion();
  void load_whole();

  Job job_;
  const Options* options_;
  std::size_t portion_;  ///< hits that are read, reconstructed and written together
  io::SampleReader reader_;
  io::StoredConditions conditions_;
  io::RunReport report_;
  std::vector<Hit> hits_;  ///< the current portion, or all
  LayerMask layers_with_hits_ = 0;
};

}  // namespace trellis::reco

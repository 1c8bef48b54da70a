#pragma once

#include <functional>
#include <io/condition_files.hpp>
#include <io/result_tables.hpp>
#include <io/sample.hpp>
#include <reco/clustering.hpp>
#include <reco/digit_queue.hpp>
#include <reco/engine.hpp>
#include <reco/jobs.hpp>
#include <reco/options.hpp>
#include <reco/portion.hpp>

namespace trellis::reco {

/// Takes one sample from its files to its result: streamed if its rows are roughly in time order, and else whole.
class SampleRun {
 public:
  /// Is told the share of the work that is done.
  using Progress = std::function<void(double)>;

  /// Reads the first hits or digits. It needs no Kokkos, and so can run beside another sample's reconstruction.
  SampleRun(const Job& job, const Options& options, io::Provenance provenance);

  /// Reconstructs, and puts the result in its place.
  io::RunReport finish(EngineCache& engines, const Progress& progress);

 private:
  [[nodiscard]] const Geometry& geometry() const { return digits_ ? digits_->geometry() : reader_->geometry(); }
  void read_first_hits();
  void read_first_digits();
  bool stream(Engine& engine, const std::filesystem::path& folder, const Progress& progress);
  bool stream_digits(Engine& engine, const std::filesystem::path& folder, const Progress& progress);
  void run_whole(Engine& engine, const std::filesystem::path& folder, const Progress& progress);
  void append(io::ResultTables& tables, const Result& result) const;
  [[nodiscard]] Result with_track_errors(Result result) const;
  Result feed_sorted(Engine& engine);
  [[nodiscard]] io::ResultTables open_tables(const std::filesystem::path& folder) const;
  void read_portion(Portion& portion);
  void read_digits();
  void load_whole();
  void cluster_whole(Engine& engine);

  Job job_;
  const Options* options_;
  std::size_t portion_;  ///< hits or digits that are read, reconstructed and written together
  std::optional<DigitQueue> digits_;
  std::optional<io::SampleReader> reader_;  ///< unless there are digits
  Clustering clustering_;
  io::StoredConditions conditions_;
  io::RunReport report_;
  std::vector<Portion> portions_;  ///< of a stream: the current one, the next, and the one that is being read
  std::vector<Hit> loaded_;
  std::span<const Hit> hits_;  ///< all, if they are not streamed: in `loaded_`, the only portion or `clustering_`
  V0List v0s_;
  LayerMask layers_with_hits_ = 0;
};

}  // namespace trellis::reco

#pragma once

#include <score/matching.hpp>
#include <score/score.hpp>
#include <tracking/losses.hpp>

namespace trellis::explain {

/// Asks about every particle of a sample, by its index in LabelledSample::particles.
LossQuery query_about(const LabelledSample& sample);

/// A report of losses, set against the truth.
class Explanation {
 public:
  Explanation(const LabelledSample& sample, const LossReport& report);

  /// One particle's way through every pass.
  [[nodiscard]] std::string story_of(std::size_t particle) const;
  /// The lost particles of a range, by the cut at which they had got furthest.
  [[nodiscard]] std::string table_of_losses(const ScoreRange& range) const;

  /// Writes the tables that docs/formats.md lists for a dump.
  void dump(const std::filesystem::path& folder) const;

 private:
  [[nodiscard]] const ParticleLabel& label_of(std::size_t particle) const;
  [[nodiscard]] Loss furthest_of(std::size_t particle) const;
  [[nodiscard]] std::string tell(const Loss& loss) const;
  void dump_labels(const std::filesystem::path& folder) const;
  void dump_losses(const std::filesystem::path& folder) const;

  const LabelledSample& sample_;
  const LossReport& report_;
  Matching matching_;
  std::vector<std::vector<Loss>> of_particle_;  ///< the furthest of each pass
};

}  // namespace trellis::explain

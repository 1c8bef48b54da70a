#include <fmt/format.h>

#include <reco/warnings.hpp>
#include <tracking/diagnose.hpp>

namespace trellis::reco {
namespace {

std::string skipped_frames(const std::vector<SkippedFrame>& frames) {
  const std::string others =
      frames.size() > 1 ? fmt::format(", nor do {} more that skipped_frames names", frames.size() - 1) : "";
  return fmt::format("frame {} of layer {}, with {} hits, was skipped: it does not fit in max_memory{}",
                     frames[0].frame, frames[0].layer, frames[0].hits, others);
}

}  // namespace

std::vector<std::string> warnings_of_run(const Engine& engine, const Geometry& geometry, const Settings& settings,
                                         LayerMask layers_with_hits, const io::Totals& totals,
                                         const std::optional<BeamEstimate>& beam) {
  // Settings that can find no track leave nothing to diagnose, and skipped frames would pass for silent layers.
  std::vector<std::string> warnings = engine.warnings(layers_with_hits);
  if (!totals.skipped.empty()) warnings.push_back(skipped_frames(totals.skipped));
  if (warnings.empty()) warnings = diagnose(geometry, settings, totals.counters, totals.health);
  if (beam && !beam->is_sound()) {
    const bool has_few = beam->tracks < BeamEstimate::fewest_tracks;
    warnings.insert(
        warnings.begin(),
        fmt::format(
            "the beam estimate of ({:.3f}, {:.3f}) mm, from {} tracks, {}; give more collisions, or the beam's place",
            beam->beam.x, beam->beam.y, beam->tracks, has_few ? "has too few to be trusted" : "did not settle"));
  }
  return warnings;
}

std::vector<std::string> warnings_of_v0s(const V0List& list) {
  if (list.crowded_tracks == 0) return {};
  return {
      fmt::format("V0s are missing, as {} displaced tracks have more partners at their time than v0s.max_partners; "
                  "raise it, or v0s.min_daughter_chi2",
                  list.crowded_tracks)};
}

}  // namespace trellis::reco

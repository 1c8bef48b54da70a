#include <fmt/format.h>

#include <back_end/back_end.hpp>
#include <command/range_options.hpp>
#include <command/settings_options.hpp>
#include <explain/explanation.hpp>
#include <io/calibration_files.hpp>
#include <io/condition_files.hpp>
#include <io/errors.hpp>
#include <io/output_folder.hpp>
#include <io/sample_digits.hpp>
#include <io/scoring.hpp>
#include <reco/clustering.hpp>

namespace trellis::command {
namespace {

class Explain : public Subcommand {
 public:
  Usage usage() override {
    Usage usage{"explain",
                "Say at which stage and cut the particles of a sample are lost",
                {{"SAMPLE", &sample_, "A sample folder with truth", true},
                 {"--particle", &particle_, "Follow the particle with this id through every pass"},
                 {"--calibration", &calibration_, "Apply the folder that `trellis calibrate` wrote"},
                 {"--dump", &dump_, "Write labelled tracks, losses, lines, doublets and cells to this folder"}},
                {"trellis explain data/its2-pp", "trellis explain data/its2-pp --particle 42",
                 "trellis explain data/its2-pp --preset online --dump objects"}};
    range_.add_to(usage.options);
    settings_.add_to(usage.options);
    return usage;
  }

  ExitStatus run() override {
    const ScoreRange range = range_.range();
    const io::RunSettings settings = settings_.settings();
    if (!dump_.empty()) io::check_destination(dump_, io::FolderKind::dump);
    LabelledSample sample = io::read_labelled_sample(sample_);
    if (!calibration_.empty()) sample.geometry = io::StoredCalibration{calibration_}.applied_to(sample.geometry);
    if (reco::find_layout(sample.geometry) == nullptr)
      throw io::InputError{sample_ / "detector.json", reco::explain_missing_layout(sample.geometry)};
    const auto kokkos = back_end::start(1);
    reco::EngineCache engines{1, settings.tracker};
    const std::size_t seen = io::find_digits(sample_) ? cluster(engines, sample) : sample.hits.size();
    const auto particle = std::ranges::find(sample.particles, particle_, &TrueParticle::id);
    if (particle_ && particle == sample.particles.end())
      throw io::InputError{sample_, fmt::format("has no particle {}", *particle_)};

    const LossReport report = explain_losses(engines, sample, seen, settings);
    const explain::Explanation explanation{sample, report};
    fmt::print("{}", particle_ ? explanation.story_of(particle - sample.particles.begin())
                               : explanation.table_of_losses(range));
    if (!dump_.empty()) {
      io::OutputFolder folder{dump_, io::FolderKind::dump};
      explanation.dump(folder.path());
      folder.commit();
    }
    return report.result.skipped.empty() ? ExitStatus::success : ExitStatus::frames_skipped;
  }

 private:
  /// Puts the clusters of the sample's digits before the true hits that gave none, and returns their number.
  std::size_t cluster(reco::EngineCache& engines, LabelledSample& sample) const {
    reco::Clustering clustering;
    const std::span<const Hit> clusters =
        clustering.run(engines.engine_for(sample.geometry), io::read_digit_sample(sample_).digits);
    sample = with_clusters(std::move(sample), clusters);
    return clusters.size();
  }

  /// The tracker gets the first `seen` hits.
  [[nodiscard]] LossReport explain_losses(reco::EngineCache& engines, const LabelledSample& sample, std::size_t seen,
                                          const io::RunSettings& settings) const {
    const io::StoredConditions conditions{settings.input, sample_};
    LossQuery query = explain::query_about(sample);
    query.particle_of_hit.resize(seen);
    query.keep_objects = !dump_.empty();
    const std::span hits = std::span{sample.hits}.first(seen);
    Geometry geometry = sample.geometry;
    if (settings.input.estimate_beam) geometry.beam = engines.engine_for(geometry).measure_beam(hits).beam;
    return engines.engine_for(geometry).explain_losses(hits, conditions.view(), query);
  }

  std::filesystem::path sample_, calibration_, dump_;
  std::optional<std::uint64_t> particle_;
  RangeOptions range_;
  SettingsOptions settings_;
};

const Register<Explain> registered;

}  // namespace
}  // namespace trellis::command

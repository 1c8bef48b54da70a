#include <fmt/format.h>

#include <algorithm>
#include <back_end/back_end.hpp>
#include <command/settings_options.hpp>
#include <reco/batch.hpp>
#include <reco/ranks.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace trellis::command {
namespace {

/// glibc moves large blocks into its heaps once one was freed, and a stream's portions then fragment them.
void return_large_blocks_to_system() {
#ifdef __GLIBC__
  constexpr int large_bytes = 1 << 20;  // less than a portion of hits or of tracks
  mallopt(M_MMAP_THRESHOLD, large_bytes);
#endif
}

std::vector<reco::Job> own_share(const std::vector<reco::Job>& jobs, const reco::Ranks& ranks) {
  std::vector<std::uintmax_t> sizes(jobs.size());
  std::ranges::transform(jobs, sizes.begin(), reco::estimate_work, &reco::Job::sample);
  std::vector<reco::Job> share;
  for (const std::size_t job : reco::share_of(ranks.rank(), ranks.count(), sizes)) share.push_back(jobs[job]);
  return share;
}

class Reco : public Subcommand {
 public:
  Usage usage() override {
    Usage usage{
        "reco",
        "Reconstruct tracks and vertices from hits or digits",
        {{"SAMPLE", &samples_, "Folders with detector.json, and hits or else modules and digits", true},
         {"-o,--output", &output_, "The result folder; with several samples, each gets a subfolder", true},
         {"--format", &format_, "Write the tables as text, or as NumPy files, which is faster", false, {"csv", "npy"}},
         {"--calibration", &calibration_, "Apply the folder that `trellis calibrate` wrote"},
         {"--threads", &threads_, "Host threads: by default one for each core, or 1 under MPI"},
         {"--repeat", &repeats_, "Load the hits whole and reconstruct them so many times, to measure the speed"},
         {"--resume", &resume_, "Skip samples whose result is complete and up to date"},
         {"--strict", &strict_, "Exit with status 4 if a sample has a warning; its result is still written"}},
        {"trellis reco data/its2-pbpb -o result",
         "trellis reco data/its2-pbpb -o result --preset online --set passes.0.min_pt=0.5",
         "trellis reco data/its2-pp -o result --set output.v0s=true", "trellis reco packed -o result --format npy",
         "trellis reco runs/* -o results --threads 8 --max-memory 2G --resume"}};
    settings_.add_to(usage.options);
    return usage;
  }

  ExitStatus run() override {
    check_threads(threads_);
    if (repeats_.value_or(1) < 1) throw UsageError{"--repeat must be at least 1"};
    const io::RunSettings settings = settings_.settings();
    const std::vector<reco::Job> jobs = plan();

    if (!repeats_) return_large_blocks_to_system();
    const reco::Ranks ranks;
    const bool alone = ranks.count() == 1;
    const reco::Options options{
        .program = version(),
        .settings = settings,
        .calibration = calibration_.empty() ? nullptr : std::make_shared<io::StoredCalibration>(calibration_),
        .format = format_ == "npy" ? io::TableFormat::npy : io::TableFormat::csv,
        .threads = threads_.value_or(alone ? back_end::default_threads() : 1),
        .repeats = repeats_,
        .resume = resume_,
        .show_stages = jobs.size() == 1,
        .show_progress = alone};
    back_end::unbind_new_threads();
    const reco::Tally tally = reco::run_batch(own_share(jobs, ranks), options, back_end::start);

    // mpirun ends all ranks as soon as one exits with a fault, so none may leave before the others are done.
    const int failed = ranks.sum(tally.failed);
    const int with_skipped_frames = ranks.sum(tally.with_skipped_frames),
              with_warnings = ranks.sum(tally.with_warnings);
    if (failed > 0 && jobs.size() > 1 && ranks.rank() == 0) {
      fmt::print(stderr, "trellis: {} of {} samples failed\n", failed, jobs.size());
    }
    if (failed > 0) return ExitStatus::bad_input;
    if (with_skipped_frames > 0) return ExitStatus::frames_skipped;
    return strict_ && with_warnings > 0 ? ExitStatus::warned : ExitStatus::success;
  }

 private:
  [[nodiscard]] std::vector<reco::Job> plan() const {
    try {
      return reco::plan_jobs(samples_, output_);
    } catch (const std::invalid_argument& error) {
      throw UsageError{error.what()};
    }
  }

  std::vector<std::string> samples_;
  std::filesystem::path output_, calibration_;
  std::string format_ = "csv";
  SettingsOptions settings_;
  std::optional<int> threads_, repeats_;
  bool resume_ = false, strict_ = false;
};

const Register<Reco> registered;

}  // namespace
}  // namespace trellis::command

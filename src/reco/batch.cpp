#include <fmt/format.h>
#include <io/messages.hpp>
#include <variant>

#include <future>
#include <io/errors.hpp>
#include <io/output_folder.hpp>
#include <reco/batch.hpp>
#include <reco/console.hpp>
#include <reco/sample_run.hpp>

namespace trellis::reco {
namespace {

/// For a job that is done already, the warnings that it had.
using Start = std::variant<SampleRun, std::vector<std::string>>;

Start start_run(const Job& job, const Options& options) {
  io::Provenance provenance{options.program, stamp_inputs(job.sample, options.settings.input), options.settings,
                            options.format};
  if (options.calibration) {
    for (const auto& file : options.calibration->files()) provenance.inputs.emplace_back(file);
  }
  if (auto warnings = options.resume ? io::warnings_if_complete(job.result, provenance) : std::nullopt)
    return std::move(*warnings);
  io::check_destination(job.result, io::FolderKind::result);
  return SampleRun{job, options, std::move(provenance)};
}

class Batch {
 public:
  Batch(const Options& options, std::size_t jobs)
      : options_{&options},
        progress_{jobs, options.show_progress},
        engines_{options.threads, options.settings.tracker} {}

  void process(std::size_t index, const Job& job, std::future<Start> pending) {
    const std::string sample = job.sample.string();
    try {
      Start start = pending.get();
      if (SampleRun* const run = std::get_if<SampleRun>(&start)) {
        announce(run->finish(engines_, [&](double share) { progress_.show(index, share, sample); }));
      } else {
        warn(sample, std::get<std::vector<std::string>>(start));
        fmt::print("{}: complete already\n", sample);
      }
    } catch (const std::bad_alloc&) {
      fail(sample + ": out of memory; --max-memory splits the work, and `trellis pack` makes a sample stream");
    } catch (const io::FileError& error) {
      fail(error.what());
    } catch (const std::exception& error) {
      fail(sample + ": " + error.what());
    }
    std::fflush(stdout);
  }

  [[nodiscard]] Tally tally() const { return tally_; }

 private:
  void warn(const std::string& sample, const std::vector<std::string>& warnings) {
    progress_.erase();
    for (const std::string& warning : warnings) io::warn(fmt::format("{}: {}", sample, warning));
    tally_.with_warnings += warnings.empty() ? 0 : 1;
  }

  void announce(const io::RunReport& report) {
    warn(report.sample, report.warnings);
    fmt::print("{}{}", options_->show_stages ? format_stages(report.totals.counters) : "", format_outcome(report));
    tally_.with_skipped_frames += report.totals.skipped.empty() ? 0 : 1;
  }

  void fail(const std::string& cause) {
    progress_.erase();
    fmt::print(stderr, "trellis: {}\n", cause);
    engines_.clear();
    ++tally_.failed;
  }

  const Options* options_;
  ProgressBar progress_;
  EngineCache engines_;
  Tally tally_;
};

}  // namespace

Tally run_batch(const std::vector<Job>& jobs, const Options& options, const StartBackEnd& start_back_end) {
  const auto start = [&](std::size_t index) {
    return index < jobs.size() ? std::async(std::launch::async, start_run, std::cref(jobs[index]), std::cref(options))
                               : std::future<Start>{};
  };
  auto next = start(0);  // a GPU takes long enough to wake for the first hits to be read meanwhile
  const auto back_end = start_back_end(options.threads);
  Batch batch{options, jobs.size()};
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    next.wait();  // so that no more than two samples are in memory
    batch.process(index, jobs[index], std::exchange(next, start(index + 1)));
  }
  return batch.tally();
}

}  // namespace trellis::reco

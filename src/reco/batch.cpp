#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <io/condition_files.hpp>
#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/messages.hpp>
#include <io/output_folder.hpp>
#include <io/result_tables.hpp>
#include <io/sample.hpp>
#include <reco/batch.hpp>
#include <reco/console.hpp>
#include <reco/engine.hpp>

namespace trellis::reco {
namespace {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>{Clock::now() - start_}.count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct Input {
  io::Provenance provenance;
  io::Sample sample;
  io::StoredConditions conditions;
  double seconds = 0;
};

/// Nothing, if the job is done already.
std::optional<Input> read_input(const Job& job, const BatchOptions& options) {
  const Stopwatch watch;
  const io::Provenance provenance{options.program, stamp_inputs(job.sample, options.settings.input), options.settings};
  if (options.resume && io::is_complete(job.result, provenance)) return std::nullopt;
  io::check_destination(job.result, io::FolderKind::result);
  return Input{provenance, io::read_sample(job.sample), {options.settings.input, job.sample}, watch.seconds()};
}

class Batch {
 public:
  Batch(const BatchOptions& options, std::size_t jobs)
      : options_{&options}, progress_{static_cast<std::int64_t>(jobs) * options.repeats, options.show_progress} {}

  void process(std::size_t index, const Job& job, std::future<std::optional<Input>> pending) {
    first_step_ = static_cast<std::int64_t>(index) * options_->repeats;
    try {
      if (std::optional<Input> input = pending.get()) {
        reconstruct(job, *input);
      } else {
        fmt::print("{}: complete already\n", job.sample.string());
      }
    } catch (const std::bad_alloc&) {
      fail(job.sample.string() + ": out of memory; --max-memory splits the work");
    } catch (const io::FileError& error) {
      fail(error.what());
    } catch (const std::exception& error) {
      fail(job.sample.string() + ": " + error.what());
    }
    std::fflush(stdout);
  }

  [[nodiscard]] Tally tally() const { return tally_; }

 private:
  /// The engine is kept for as long as the detector stays the same, and its buffers with it.
  Engine& engine_for(const Layout& layout, const Geometry& geometry) {
    std::string detector = io::format_detector(geometry);
    const bool has_maps = !geometry.field_map.tesla.empty() || !geometry.material_map.cells.empty();  // not in the text
    if (!engine_ || has_maps || detector != detector_) {
      engine_.reset();
      engine_ = layout.make_engine(options_->threads, geometry, options_->settings.tracker);
      detector_ = std::move(detector);
    }
    return *engine_;
  }

  void reconstruct(const Job& job, Input& input) {
    auto& [geometry, hits] = input.sample;
    const Layout* layout = find_layout(geometry);
    if (layout == nullptr) throw io::InputError{job.sample / "detector.json", explain_missing_layout(geometry)};
    for (const std::string& warning : engine_for(*layout, geometry).warnings(hits))
      io::warn(job.sample.string() + ": " + warning);
    if (options_->settings.input.estimate_beam) geometry.beam = engine_for(*layout, geometry).estimate_beam(hits);

    io::RunReport report{.provenance = input.provenance,
                         .sample = job.sample.string(),
                         .detector = geometry.name,
                         .topology = std::string{layout->name},
                         .beam = geometry.beam,
                         .hits = hits.size(),
                         .threads = options_->threads,
                         .repeats = options_->repeats,
                         .read_seconds = input.seconds};
    const Result& result = run_repeatedly(engine_for(*layout, geometry), input, report);
    write(job, report, result);
    tally_.with_skipped_frames += result.skipped.empty() ? 0 : 1;
  }

  const Result& run_repeatedly(Engine& engine, const Input& input, io::RunReport& report) const {
    for (int repeat = 0;; ++repeat) {
      progress_.show(first_step_ + repeat, report.sample);
      const Stopwatch watch;
      const Result& result = engine.run(input.sample.hits, input.conditions.view());
      if (repeat == 0 || watch.seconds() < report.reconstruct_seconds) report.reconstruct_seconds = watch.seconds();
      if (repeat + 1 == report.repeats) return result;
    }
  }

  void write(const Job& job, io::RunReport& report, const Result& result) const {
    const Stopwatch watch;
    io::OutputFolder folder{job.result, io::FolderKind::result};
    io::write_result_tables(folder.path(), result, options_->settings.output);
    report.write_seconds = watch.seconds();
    io::write_summary(folder.path(), report, result);
    folder.commit();

    progress_.erase();
    warn_of_losses(report.sample, result);
    fmt::print("{}{}", options_->show_stages ? format_stages(result.counters) : "", format_outcome(report, result));
  }

  void fail(const std::string& cause) {
    progress_.erase();
    fmt::print(stderr, "trellis: {}\n", cause);
    engine_.reset();
    ++tally_.failed;
  }

  const BatchOptions* options_;
  ProgressBar progress_;
  std::int64_t first_step_ = 0;
  std::unique_ptr<Engine> engine_;
  std::string detector_;
  Tally tally_;
};

}  // namespace

Tally run_batch(const std::vector<Job>& jobs, const BatchOptions& options) {
  const auto start_reading = [&](std::size_t index, std::launch policy) {
    return index < jobs.size() ? std::async(policy, read_input, std::cref(jobs[index]), std::cref(options))
                               : std::future<std::optional<Input>>{};
  };
  Batch batch{options, jobs.size()};
  auto next = start_reading(0, std::launch::deferred);
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    next.wait();  // so that no more than two samples are in memory
    batch.process(index, jobs[index], std::exchange(next, start_reading(index + 1, std::launch::async)));
  }
  return batch.tally();
}

}  // namespace trellis::reco

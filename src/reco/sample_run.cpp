
#include <algorithm>
#include <future>
#include <io/errors.hpp>
#include <io/output_folder.hpp>
#include <io/result_tables.hpp>
#include <reco/sample_run.hpp>
#include <reco/stopwatch.hpp>
#include <reco/time_order.hpp>
#include <reco/warnings.hpp>

namespace trellis::reco {
namespace {

std::size_t portion_for(const Options& options) {
  // One thread needs few blocks at a time. Each further one needs enough to stay busy beside a central collision.
  constexpr std::size_t blocks_for_one_thread = 4, blocks_per_further_thread = 16;
  constexpr std::size_t fewest_hits = 1 << 10;  // to be worth starting a reader and a writer for
  constexpr std::size_t most_hits = 1 << 23;    // fill a GPU
  const std::size_t blocks = blocks_for_one_thread + blocks_per_further_thread * (options.threads - 1);
  return std::clamp(blocks * options.settings.tracker.frames.block_hits, fewest_hits, most_hits);
}

}  // namespace

SampleRun::SampleRun(const Job& job, const Options& options, io::Provenance provenance)
    : job_{job},
      options_{&options},
      portion_{portion_for(options)},
      reader_{job.sample},
      conditions_{options.settings.input, job.sample},
      report_{.provenance = std::move(provenance),
              .sample = job.sample.string(),
              .detector = reader_.geometry().name,
              .threads = options.threads,
              .repeats = options.repeats.value_or(1),
              .streamed = !options.repeats && !options.settings.input.estimate_beam} {
  const Layout* layout = find_layout(reader_.geometry());
  if (layout == nullptr) throw io::InputError{job.sample / "detector.json", explain_missing_layout(reader_.geometry())};
  report_.topology = layout->name;
  if (report_.streamed) {
    hits_ = read_portion();
    report_.streamed = hits_.size() == portion_;  // or that was all
  } else {
    load_whole();
  }
}

io::RunReport SampleRun::finish(EngineCache& engines, const Progress& progress) {
  io::OutputFolder folder{job_.result, io::FolderKind::result};
  Geometry geometry = reader_.geometry();
  if (options_->settings.input.estimate_beam) {
    report_.beam_estimate = engines.engine_for(geometry).measure_beam(hits_);
    geometry.beam = report_.beam_estimate->beam;
  }
  Engine& engine = engines.engine_for(geometry);

  if (report_.streamed && !stream(engine, folder.path(), progress)) {
    engine.start_stream({});  // frees what the stream holds
    load_whole();
  }
  if (!report_.streamed) run_whole(engine, folder.path(), progress);
  {
    const Stopwatch watch{report_.reconstruct_seconds};
    report_.warnings = warnings_of_run(engine, geometry, options_->settings.tracker, layers_with_hits_, report_.totals,
                                       report_.beam_estimate);
  }
  io::write_summary(folder.path(), report_, geometry);
  folder.commit();
  return report_;
}

/// While one portion is reconstructed, the next is read and the last one's result written. False if out of order.
bool SampleRun::stream(Engine& engine, const std::filesystem::path& folder, const Progress& progress) {
  io::ResultTables tables{folder, options_->settings.output};
  TimeOrder order{reader_.geometry()};
  engine.start_stream(conditions_.view());
  std::future<void> writing;
  for (bool is_last = false; !is_last;) {
    progress(reader_.progress());
    is_last = hits_.size() < portion_;
    const std::optional<std::int64_t> closed_before = order.closed_after(hits_);
    if (!closed_before) return false;
    std::future<std::vector<Hit>> reading;
    if (!is_last) reading = std::async(std::launch::async, &SampleRun::read_portion, this);

    Result result;
    {
      const Stopwatch watch{report_.reconstruct_seconds};
      result = engine.feed(hits_, is_last ? end_of_time : *closed_before);
    }
    report_.totals.add(result);
    if (writing.valid()) writing.get();
    writing = std::async(std::launch::async, [this, &tables, result = std::move(result)] {
      const Stopwatch watch{report_.write_seconds};
      tables.append(result);
    });
    if (!is_last) hits_ = reading.get();
  }
  writing.get();
  tables.close();
  return true;
}

void SampleRun::run_whole(Engine& engine, const std::filesystem::path& folder, const Progress& progress) {
  // A limit on memory may not hold the index of all hits, which a stream does without.
  const bool limited = options_->settings.tracker.max_memory != 0;
  Result fed;
  const Result* result = &fed;
  for (int repeat = 0; repeat < report_.repeats; ++repeat) {
    progress(static_cast<double>(repeat) / report_.repeats);
    double seconds = 0;
    if (const Stopwatch watch{seconds}; limited) {
      fed = feed_sorted(engine);
    } else {
      result = &engine.run(hits_, conditions_.view());
    }
    if (repeat == 0 || seconds < report_.reconstruct_seconds) report_.reconstruct_seconds = seconds;
  }
  report_.totals.add(*result);
  const Stopwatch watch{report_.write_seconds};
  io::ResultTables tables{folder, options_->settings.output};
  tables.append(*result);
  tables.close();
}

Result SampleRun::feed_sorted(Engine& engine) {
  const std::vector<io::TimedHit> order = io::order_by_time(reader_.geometry(), hits_);
  engine.start_stream(conditions_.view());
  Result result;
  std::vector<Hit> portion;
  for (const auto& [start, index] : order) {
    if (portion.size() == portion_) result.append(engine.feed(std::exchange(portion, {}), start));
    portion.push_back(hits_[index]);
  }
  result.append(engine.feed(portion, end_of_time));
  return result;
}

std::vector<Hit> SampleRun::read_portion() {
  const Stopwatch watch{report_.read_seconds};
  std::vector<Hit> hits = reader_.read(portion_);
  report_.hits += hits.size();
  layers_with_hits_ |= layers_of(hits);
  return hits;
}

/// Forgets whatever a stream has done.
void SampleRun::load_whole() {
  const Stopwatch watch{report_.read_seconds};
  hits_ = reader_.read_all();
  layers_with_hits_ = layers_of(hits_);
  report_.hits = hits_.size();
  report_.totals = {};
  report_.streamed = false;
}

}  // namespace trellis::reco

#include <algorithm>
#include <analysis/v0_search.hpp>
#include <future>
#include <io/errors.hpp>
#include <io/output_folder.hpp>
#include <reco/feeder.hpp>
#include <reco/residual_files.hpp>
#include <reco/sample_run.hpp>
#include <reco/stopwatch.hpp>
#include <reco/time_order.hpp>
#include <reco/warnings.hpp>

namespace trellis::reco {
namespace {

std::size_t portion_for(const Options& options) {
  // One thread needs few blocks at a time. Each further one needs enough to stay busy beside a central collision.
  constexpr std::size_t blocks_for_one_thread = 16, blocks_per_further_thread = 64;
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
      digits_{io::find_digits(job.sample)
                  ? std::make_optional<DigitQueue>(job.sample, portion_, options.calibration.get())
                  : std::nullopt},
      reader_{digits_ ? std::nullopt
                      : std::make_optional<io::SampleReader>(job.sample, options.threads, options.calibration.get())},
      conditions_{options.settings.input, job.sample},
      report_{.provenance = std::move(provenance),
              .sample = job.sample.string(),
              .detector = geometry().name,
              .threads = options.threads,
              .repeats = options.repeats.value_or(1),
              .streamed = !options.repeats && !options.settings.input.estimate_beam &&
                          !options.settings.output.needs_whole_result()} {
  const Layout* layout = find_layout(geometry());
  if (layout == nullptr) throw io::InputError{job.sample / "detector.json", explain_missing_layout(geometry())};
  report_.topology = layout->name;
  if (!report_.streamed) {
    load_whole();
  } else if (digits_) {
    read_first_digits();
  } else {
    read_first_hits();
  }
}

void SampleRun::read_first_digits() {
  read_digits();
  if (!digits_->is_last()) return;
  digits_->advance();
  report_.streamed = false;
}

void SampleRun::read_first_hits() {
  read_portion(portions_.emplace_back(portion_, geometry(), options_->threads));
  if (portions_[0].is_last()) {
    hits_ = portions_[0].hits();
    report_.streamed = false;
    return;
  }
  read_portion(portions_.emplace_back(portion_, geometry(), options_->threads));
  portions_.emplace_back(portion_, geometry(), options_->threads);
}

io::RunReport SampleRun::finish(EngineCache& engines, const Progress& progress) {
  io::OutputFolder folder{job_.result, io::FolderKind::result};
  Geometry geometry = this->geometry();
  if (options_->settings.input.estimate_beam) {
    if (digits_) cluster_whole(engines.engine_for(geometry));
    report_.beam_estimate = engines.engine_for(geometry).measure_beam(hits_);
    geometry.beam = report_.beam_estimate->beam;
  }
  Engine& engine = engines.engine_for(geometry);

  if (report_.streamed &&
      !(digits_ ? stream_digits(engine, folder.path(), progress) : stream(engine, folder.path(), progress))) {
    engine.start_stream({});  // frees what the stream holds
    load_whole();
  }
  if (!report_.streamed) run_whole(engine, folder.path(), progress);
  {
    const Stopwatch watch{report_.reconstruct_seconds};
    report_.warnings = warnings_of_run(engine, geometry, options_->settings.tracker, layers_with_hits_, report_.totals,
                                       report_.beam_estimate);
    std::ranges::copy(clustering_.monitor().warnings(geometry), std::back_inserter(report_.warnings));
    std::ranges::copy(warnings_of_v0s(v0s_), std::back_inserter(report_.warnings));
  }
  if (digits_) report_.digits = clustering_.monitor().counters();
  io::write_summary(folder.path(), report_, geometry);
  folder.commit();
  return report_;
}

/// While one portion is reconstructed, the last one's result is written. The next says which frames are complete, and
/// the one after it is read. False if they are out of order.
bool SampleRun::stream(Engine& engine, const std::filesystem::path& folder, const Progress& progress) {
  io::ResultTables tables = open_tables(folder);
  Feeder feeder{engine, geometry(), conditions_.view(), options_->settings.tracker.max_memory != 0};
  Portion &current = portions_[0], &next = portions_[1], &later = portions_[2];
  TimeOrder order{geometry()};
  order.closed_by(current.extent());
  for (bool is_last = false; !is_last; std::rotate(portions_.begin(), portions_.begin() + 1, portions_.end())) {
    progress(reader_->progress());
    is_last = current.is_last();
    const std::optional<std::int64_t> closed_before = is_last ? end_of_time : order.closed_by(next.extent());
    if (!closed_before) return false;
    std::future<void> reading;
    if (!is_last && !next.is_last()) reading = std::async(std::launch::async, [&] { read_portion(later); });

    const Result* result = nullptr;
    {
      const Stopwatch watch{report_.reconstruct_seconds};
      result = &feeder.feed(current, *closed_before);
    }
    report_.totals.add(*result);
    {
      const Stopwatch watch{report_.write_seconds};
      append(tables, *result);
    }
    if (reading.valid()) reading.get();
  }
  const Stopwatch watch{report_.write_seconds};
  report_.tables = tables.close();
  return true;
}

/// While the complete frames are clustered and reconstructed, the next portion is read. False if it is out of order.
bool SampleRun::stream_digits(Engine& engine, const std::filesystem::path& folder, const Progress& progress) {
  io::ResultTables tables = open_tables(folder);
  engine.start_stream(conditions_.view());
  for (bool is_last = false; !is_last;) {
    progress(digits_->progress());
    is_last = digits_->is_last();
    const std::optional<std::int64_t> closed_before = digits_->advance();
    if (!closed_before) return false;
    std::future<void> reading;
    if (!is_last) reading = std::async(std::launch::async, [&] { read_digits(); });

    std::span<const Hit> hits;
    Result result;
    {
      const Stopwatch watch{report_.reconstruct_seconds};
      hits = clustering_.run(engine, digits_->complete());
      result = engine.feed(hits, *closed_before);
    }
    report_.hits += hits.size();
    layers_with_hits_ |= layers_of(hits);
    report_.totals.add(result);
    {
      const Stopwatch watch{report_.write_seconds};
      tables.append_clusters(hits, geometry().modules);
      append(tables, result);
    }
    if (reading.valid()) reading.get();
  }
  const Stopwatch watch{report_.write_seconds};
  report_.tables = tables.close();
  return true;
}

void SampleRun::run_whole(Engine& engine, const std::filesystem::path& folder, const Progress& progress) {
  // A limit on memory may not hold the index of all hits, which a stream does without.
  const bool limited = options_->settings.tracker.max_memory != 0;
  const io::RunSettings& settings = options_->settings;
  const kernels::V0Search find_v0s =
      settings.output.v0s ? kernels::make_v0_search(engine.geometry(), settings.tracker.fit, settings.v0s) : nullptr;
  Result fed;
  const Result* result = &fed;
  for (int repeat = 0; repeat < report_.repeats; ++repeat) {
    progress(static_cast<double>(repeat) / report_.repeats);
    double seconds = 0;
    {
      const Stopwatch watch{seconds};
      if (digits_) cluster_whole(engine);
      result = limited ? &(fed = feed_sorted(engine)) : &engine.run(hits_, conditions_.view());
      if (find_v0s) v0s_ = options_->calibration ? find_v0s(with_track_errors(*result)) : find_v0s(*result);
    }
    if (repeat == 0 || seconds < report_.reconstruct_seconds) report_.reconstruct_seconds = seconds;
  }
  report_.totals.add(*result);
  const Stopwatch watch{report_.write_seconds};
  io::ResultTables tables = open_tables(folder);
  if (digits_) tables.append_clusters(hits_, geometry().modules);
  append(tables, *result);
  if (find_v0s) {
    tables.add_v0s(v0s_.v0s);
    report_.v0s = v0s_.v0s.size();
  }
  report_.tables = tables.close();
  write_residual_files(folder, engine.geometry(), options_->settings, hits_, *result);
}

void SampleRun::append(io::ResultTables& tables, const Result& result) const {
  if (!options_->calibration) return tables.append(result);
  tables.append(with_track_errors(result));
}

Result SampleRun::with_track_errors(Result result) const {
  add_track_errors(result.tracks, options_->calibration->calibration());
  return result;
}

Result SampleRun::feed_sorted(Engine& engine) {
  const std::vector<io::TimedHit> order = io::order_by_time(geometry(), hits_);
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

io::ResultTables SampleRun::open_tables(const std::filesystem::path& folder) const {
  return {folder, options_->settings.output, options_->format, options_->threads};
}

void SampleRun::read_portion(Portion& portion) {
  const Stopwatch watch{report_.read_seconds};
  portion.read(*reader_);
  report_.hits += portion.hits().size();
  layers_with_hits_ |= portion.extent().layers;
}

void SampleRun::read_digits() {
  const Stopwatch watch{report_.read_seconds};
  digits_->read();
}

/// Forgets whatever a stream has done.
void SampleRun::load_whole() {
  const Stopwatch watch{report_.read_seconds};
  report_.totals = {};
  report_.streamed = false;
  if (digits_) return digits_->load_whole();
  portions_.clear();
  loaded_ = reader_->read_all();
  hits_ = loaded_;
  layers_with_hits_ = layers_of(hits_);
  report_.hits = hits_.size();
}

void SampleRun::cluster_whole(Engine& engine) {
  clustering_.restart();
  hits_ = clustering_.run(engine, digits_->complete());
  layers_with_hits_ = layers_of(hits_);
  report_.hits = hits_.size();
}

}  // namespace trellis::reco

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <io/messages.hpp>
#include <reco/console.hpp>

namespace trellis::reco {
namespace {

constexpr std::string_view erase_line = "\r\033[K";
constexpr std::int64_t bar_width = 24;
constexpr double milli = 1e-3, mega = 1e6, mebibyte = 1 << 20;

}  // namespace

ProgressBar::ProgressBar(std::int64_t steps, bool wanted)
    : steps_{steps}, visible_{wanted && isatty(STDERR_FILENO) != 0} {}

void ProgressBar::show(std::int64_t done, const std::string& label) const {
  if (!visible_) return;
  const std::string filled(bar_width * done / steps_, '#');
  fmt::print(stderr, "{}[{:<{}}] {}/{} {:.40}", erase_line, filled, bar_width, done, steps_, label);
}

void ProgressBar::erase() const {
  if (visible_) fmt::print(stderr, "{}", erase_line);
}

std::string format_stages(const Counters& counters) {
  // In the order of the pipeline: what comes before the passes, each pass, and the rest.
  std::vector<StageCounters> stages = counters.stages;
  std::ranges::sort(stages, {}, [](const StageCounters& row) {
    return std::tuple{row.pass < 0 && row.stage > Stage::grids, row.pass, row.stage};
  });
  std::string table = "pass  stage                made     dropped    limited        ms       MB\n";
  for (const StageCounters& row : stages) {
    table +=
        fmt::format("{:>4}  {:<13} {:>11} {:>11} {:>10} {:>9.1f} {:>8.1f}\n",
                    row.pass < 0 ? "" : std::to_string(row.pass), stage_names.at(static_cast<std::size_t>(row.stage)),
                    row.made, row.dropped, row.limited, row.seconds / milli, static_cast<double>(row.bytes) / mebibyte);
  }
  return table;
}

std::string format_outcome(const io::RunReport& report, const Result& result) {
  const Counters& counters = result.counters;
  std::string text = fmt::format(
      "{}: {} tracks and {} vertices from {} hits in {:.1f} ms on {} thread{}, {:.2f} million hits/s\n", report.sample,
      result.tracks.size(), result.vertices.size(), report.hits, report.reconstruct_seconds / milli, report.threads,
      report.threads == 1 ? "" : "s", static_cast<double>(report.hits) / report.reconstruct_seconds / mega);
  text += fmt::format("  reading {:.1f} ms, writing {:.1f} ms; {} hits masked, {} poor and {} unstable fits dropped\n",
                      report.read_seconds / milli, report.write_seconds / milli, counters.masked_hits,
                      counters.poor_fits, counters.unstable_fits);
  if (report.provenance.settings.input.estimate_beam) {
    text += fmt::format("  beam found at x = {:.4f}, y = {:.4f} mm\n", report.beam.x, report.beam.y);
  }
  return text;
}

void warn_of_losses(const std::string& sample, const Result& result) {
  const Counters& counters = result.counters;
  if (counters.invalid_hits > 0)
    io::warn(fmt::format("{}: {} invalid hits were skipped", sample, counters.invalid_hits));
  if (counters.off_layer_hits > 0) {
    io::warn(fmt::format("{}: {} hits outside their layer's envelope were skipped", sample, counters.off_layer_hits));
  }
  for (const SkippedFrame& frame : result.skipped) {
    io::warn(fmt::format("{}: frame {} of layer {}, with {} hits, was skipped: it does not fit in the memory allowed",
                         sample, frame.frame, frame.layer, frame.hits));
  }
}

}  // namespace trellis::reco

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include <reco/console.hpp>

namespace trellis::reco {
namespace {

constexpr std::string_view erase_line = "\r\033[K";
constexpr int bar_width = 24;  // leaves room for a name in 80 columns
constexpr double milli = 1e-3, mega = 1e6, mebibyte = 1 << 20;

}  // namespace

ProgressBar::ProgressBar(std::size_t samples, bool wanted)
    : samples_{samples}, visible_{wanted && isatty(STDERR_FILENO) != 0} {}

void ProgressBar::show(std::size_t done, double share, const std::string& label) const {
  if (!visible_) return;
  const double part = (static_cast<double>(done) + share) / static_cast<double>(samples_);
  const std::string filled(static_cast<std::size_t>(bar_width * part), '#');
  fmt::print(stderr, "{}[{:<{}}] {}/{} {:.40}", erase_line, filled, bar_width, done + 1, samples_, label);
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

std::string format_outcome(const io::RunReport& report) {
  const Counters& counters = report.totals.counters;
  std::string text = fmt::format(
      "{}: {} tracks and {} vertices from {} hits in {:.1f} ms on {} thread{}, {:.2f} million hits/s\n", report.sample,
      report.totals.tracks, report.totals.vertices, report.hits, report.reconstruct_seconds / milli, report.threads,
      report.threads == 1 ? "" : "s", static_cast<double>(report.hits) / report.reconstruct_seconds / mega);
  text +=
      fmt::format("  {}: reading {:.1f} ms, writing {:.1f} ms; {} hits masked, {} poor and {} unstable fits dropped\n",
                  report.streamed ? "streamed" : "loaded whole", report.read_seconds / milli,
                  report.write_seconds / milli, counters.masked_hits, counters.poor_fits, counters.unstable_fits);
  text += fmt::format("  {} hits removed by the fit, {} pieces joined to other tracks\n", counters.removed_hits,
                      counters.joined_pieces);
  if (const std::optional<DigitCounters>& digits = report.digits) {
    text += fmt::format("  the hits are clusters of {} digits, less {} of hot pixels and {} repeated\n", digits->digits,
                        digits->masked, digits->repeated);
  }
  if (report.v0s) text += fmt::format("  {} K0s and Lambda candidates\n", *report.v0s);
  if (const std::optional<BeamEstimate>& found = report.beam_estimate) {
    text += fmt::format("  beam found at x = {:.4f} +- {:.4f}, y = {:.4f} +- {:.4f} mm, from {} tracks\n",
                        found->beam.x, found->error_x, found->beam.y, found->error_y, found->tracks);
  }
  return text;
}

}  // namespace trellis::reco

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <io/calibration_files.hpp>
#include <io/calibration_summary.hpp>
#include <io/csv_writer.hpp>
#include <io/detector_parts.hpp>
#include <io/messages.hpp>
#include <io/run_settings.hpp>
#include <io/text.hpp>
#include <nlohmann/json.hpp>

namespace trellis::io {
namespace {

constexpr double micro = 1e-3;  // mm

std::string list_or(const std::vector<std::string>& items, const char* otherwise) {
  return items.empty() ? otherwise : join(items);
}

std::string beam_changes(const CalibrationReport& report) {
  const std::array<std::pair<const char*, float Beam::*>, 7> numbers{{{"x", &Beam::x},
                                                                      {"y", &Beam::y},
                                                                      {"z", &Beam::z},
                                                                      {"slope_x", &Beam::slope_x},
                                                                      {"slope_y", &Beam::slope_y},
                                                                      {"sigma_xy", &Beam::sigma_xy},
                                                                      {"sigma_z", &Beam::sigma_z}}};
  std::vector<std::string> changes;
  for (const auto& [name, number] : numbers) {
    const float found = report.calibration.beam.*number;
    if (found != report.given_beam.*number)
      changes.push_back(fmt::format("{} = {:.3g} +- {:.1g}", name, found, report.beam_error.*number));
  }
  return list_or(changes, "as given");
}

std::string time_changes(const Calibration& calibration) {
  std::vector<std::string> changes;
  for (std::size_t layer = 0; layer < calibration.layers.size(); ++layer) {
    const double shift = calibration.layers[layer].time_shift;
    if (shift != 0) changes.push_back(fmt::format("layer {} {:+.0f} ns", layer, shift));
  }
  return list_or(changes, "as given");
}

std::string alignment_changes(const CalibrationReport& report) {
  if (report.calibration.modules.empty()) return "none, as the detector lists no modules";
  if (report.groups.empty()) return "as drawn";
  const auto fitted = [](const std::vector<Placement>& all) {
    return std::ranges::count(all, true, &Placement::fitted);
  };
  return fmt::format("{} of {} groups and {} of {} modules have parameters of their own", fitted(report.groups),
                     report.groups.size(), fitted(report.modules), report.modules.size());
}

std::string weak_modes(const std::vector<Deformation>& deformations) {
  std::string lines;
  for (const Deformation& mode : deformations) {
    if (mode.is_weak()) lines += fmt::format("{}{} {:.2g}", lines.empty() ? "" : ", ", mode.name, mode.error / micro);
  }
  return lines.empty() ? "none" : lines + " um";
}

/// Root mean squares over each layer's modules, and the widths of its residuals.
std::string layer_table(const CalibrationReport& report) {
  std::string table = "layer      hits   moved (um)   error left (um)     residual u (um)     residual v (um)\n";
  for (int layer = 0; layer < std::ssize(report.calibration.layers); ++layer) {
    double modules = 0, moved = 0, left = 0;
    std::int64_t hits = 0;
    for (const Placement& module : report.modules) {
      if (module.layer != layer) continue;
      const Alignment& alignment = report.calibration.modules[module.id].alignment;
      modules += 1;
      hits += module.hits;
      moved += std::pow(std::hypot(module.shift[0], module.shift[1], module.shift[2]), 2);
      left += std::pow(std::hypot(alignment.error_u, alignment.error_v), 2) / 2;
    }
    if (modules == 0) continue;
    table += fmt::format("{:>5} {:>9} {:>12.1f} {:>17.1f}", layer, hits, std::sqrt(moved / modules) / micro,
                         std::sqrt(left / modules) / micro);
    for (const ResidualHistogram& residuals : report.residuals) {
      if (residuals.layer == layer)
        table += fmt::format(
            "{:>20}", fmt::format("{:.1f} -> {:.1f}", residuals.width_before / micro, residuals.width_after / micro));
    }
    table += '\n';
  }
  return table;
}

void write_groups(const std::filesystem::path& file, const std::vector<Placement>& groups) {
  CsvWriter table{file,
                  {"group", "layer", "hits", "fitted", "x", "y", "z", "dx", "dy", "dz", "rx", "ry", "rz", "sigma_dx",
                   "sigma_dy", "sigma_dz", "sigma_rx", "sigma_ry", "sigma_rz"}};
  for (const Placement& group : groups) {
    table.fields(group.id, group.layer, group.hits, group.fitted ? 1 : 0);
    for (const auto& [x, y, z] : {group.centre, group.shift, group.rotation, group.shift_error, group.rotation_error})
      table.fields(x, y, z);
    table.end_row();
  }
  table.close();
}

void write_histograms(const std::filesystem::path& file, const std::vector<ResidualHistogram>& histograms) {
  CsvWriter table{file, {"layer", "axis", "low", "high", "before", "after"}};
  for (const ResidualHistogram& one : histograms) {
    const auto edge = [&](int bin) { return one.reach * (2 * static_cast<float>(bin) / ResidualHistogram::bins - 1); };
    for (int bin = 0; bin < ResidualHistogram::bins; ++bin)
      table.row(one.layer, std::string_view{&one.axis, 1}, edge(bin), edge(bin + 1), one.before[bin], one.after[bin]);
  }
  table.close();
}

}  // namespace

std::string format_calibration(const CalibrationReport& report) {
  const Calibration& calibration = report.calibration;
  const CalibrationRound& last = report.rounds.back();
  std::string text = fmt::format("{}: {} in {} rounds, on {} tracks and {} vertices; median chi2/ndf {:.2f}\n",
                                 calibration.detector, report.converged ? "converged" : "not converged",
                                 report.rounds.size(), last.tracks, last.vertices, last.chi2);
  const auto add = [&](const char* name, const auto& value) { text += fmt::format("{:<16}{}\n", name, value); };
  add("hot pixels", calibration.hot_pixels.size());
  add("silent modules", std::ranges::count(calibration.modules, true, &ModuleCalibration::silent));
  add("time offsets", time_changes(calibration));
  add("beam (mm)", beam_changes(report));
  add("alignment", alignment_changes(report));
  if (report.groups.empty()) return text;
  add("weak modes", weak_modes(report.deformations));
  const std::array<float, 5>& errors = calibration.track_errors;
  add("which leave", fmt::format("{:.2g} um in d0, {:.2g} um in z0 and {:.2g} / GeV in q/pT", errors[across] / micro,
                                 errors[height] / micro, errors[inverse_pt]));
  return text + layer_table(report);
}

void write_calibration_summary(const std::filesystem::path& folder, const CalibrationReport& report,
                               const CalibrationOrigin& origin) {
  using nlohmann::ordered_json;
  ordered_json rounds = ordered_json::array(), deformations = rounds, residuals = rounds;
  for (const CalibrationRound& round : report.rounds) {
    rounds.push_back({{"added_error", as_printed(round.added_error)},
                      {"tracks", round.tracks},
                      {"vertices", round.vertices},
                      {"chi2", round.chi2},
                      {"step", round.step}});
  }
  for (const Deformation& mode : report.deformations) {
    deformations.push_back({{"name", mode.name},
                            {"error", as_printed(mode.error)},
                            {"prior_share", as_printed(mode.prior_share)},
                            {"weak", mode.is_weak()}});
  }
  for (const ResidualHistogram& one : report.residuals) {
    residuals.push_back({{"layer", one.layer},
                         {"axis", std::string{one.axis}},
                         {"before", as_printed(one.width_before)},
                         {"after", as_printed(one.width_after)}});
  }
  const ordered_json summary{{"format_version", calibration_format_version},
                             {"program", origin.program},
                             {"samples", origin.samples},
                             {"text", format_calibration(report)},
                             {"warnings", report.warnings},
                             {"converged", report.converged},
                             {"beam", format_part(report.calibration.beam)},
                             {"beam_error", format_part(report.beam_error)},
                             {"rounds", rounds},
                             {"deformations", deformations},
                             {"residual_widths", residuals},
                             {"uncertainty", as_printed(origin.settings.uncertainty)},
                             {"min_pt", as_printed(origin.settings.min_pt)},
                             {"most_tracks", origin.settings.most_tracks},
                             {"settings", to_json({.tracker = origin.settings.tracker})}};
  write_document(folder / "summary.json", summary.dump(1, ' ', false, ordered_json::error_handler_t::replace) + '\n');
  write_groups(folder / "groups.csv", report.groups);
  write_histograms(folder / "residual_histograms.csv", report.residuals);
}

}  // namespace trellis::io

#include <fmt/format.h>

#include <algorithm>
#include <score/score.hpp>
#include <set>
#include <study/analytic.hpp>
#include <study/drawing.hpp>
#include <study/pictures.hpp>

namespace trellis::study {
namespace {

double central_eta(const Figures& row) { return (row["min_eta"] + row["max_eta"]) / 2; }

std::vector<Panel> acceptance_panels(const Study& study) {
  const auto panel_of = [&](const std::string& title, const Quantity& solid, const char* dashed = nullptr) {
    Panel panel{title, "η", solid.label, Scale::linear, Scale::from_zero};
    for (std::size_t i = 0; i < study.layouts.size(); ++i) {
      for (const char* column : {solid.column, dashed}) {
        if (column == nullptr) continue;
        Curve curve{colour_of(i, study.layouts.size()), column == dashed ? Stroke::dashed : Stroke::line};
        for (const Figures& row : study.layouts[i].acceptance)
          curve.points.push_back({central_eta(row), solid.scale * row[column]});
        panel.curves.push_back(curve);
      }
    }
    return panel;
  };
  return {
      panel_of(fmt::format("On {} layers or more", *study.settings.min_layers), {"acceptance", "acceptance (%)", 100}),
      panel_of("Hits; dashed, layers", {"hits", "mean number"}, "layers"),
      panel_of("Material; dashed, the passive part", {"x_over_x0", "x / X0 (%)", 100}, "passive_x_over_x0")};
}

/// The most central bin of eta in which a layout has its usual acceptance, the most forward one, and one between.
std::vector<int> chosen_bins(const Study& study) {
  const int bins = *study.settings.eta_bins;
  std::vector<double> best(bins);
  for (const LayoutFigures& layout : study.layouts) {
    for (int point = 0; point < std::ssize(layout.performance); ++point)
      best[point % bins] = std::max(best[point % bins], layout.performance[point]["ideal_acceptance"]);
  }
  std::vector<int> covered;
  for (int bin = bins - 1; bin >= 0; --bin) {
    if (best[bin] >= std::ranges::max(best) / 2) covered.push_back(bin);
  }
  // Of two bins that mirror each other, the positive one is shown.
  const auto distance = [&](int bin) { return std::abs(central_eta(study.layouts.front().performance[bin])); };
  std::ranges::stable_sort(covered, {}, distance);
  const auto are_mirrored = [&](int one, int other) { return distance(one) == distance(other); };
  covered.erase(std::unique(covered.begin(), covered.end(), are_mirrored), covered.end());
  const std::set<std::size_t> ranks{0, covered.size() / 2, covered.size() - 1};
  std::vector<int> chosen(ranks.size());
  std::ranges::transform(ranks, chosen.begin(), [&](std::size_t rank) { return covered[rank]; });
  return chosen;
}

/// The indices of a soft, a typical and the highest pT.
std::set<int> chosen_rows(const std::vector<double>& pt) {
  constexpr double typical_pt = 1;  // GeV
  const int last = static_cast<int>(pt.size()) - 1;
  const auto typical = static_cast<int>(std::ranges::lower_bound(pt, typical_pt) - pt.begin());
  const int middle = last < 2 ? 0 : std::clamp(typical, 1, last - 1);
  return {middle / 2, middle, last};
}

/// Simulated markers and the Kalman covariance's line, over `count` points of the grid that lie `stride` apart.
void add_curves(Panel& panel, const Study& study, const Quantity& quantity, int first, int stride, int count) {
  constexpr double apart = 4, spread = 16;  // pixels, between the markers of two layouts, and over all at most
  const std::string column = quantity.column;
  for (std::size_t i = 0; i < study.layouts.size(); ++i) {
    Curve line{colour_of(i, study.layouts.size())}, markers{line.colour, Stroke::markers};
    const auto layouts = static_cast<double>(study.layouts.size());
    markers.shift = std::min(apart, spread / layouts) * (static_cast<double>(i) - (layouts - 1) / 2);
    for (int step = 0; step < count; ++step) {
      const Figures& row = study.layouts[i].performance[first + step * stride];
      const double x = panel.x_scale == Scale::logarithmic ? row["pt"] : central_eta(row);
      if (panel.y_scale == Scale::logarithmic) line.points.push_back({x, quantity.scale * row["kalman_" + column]});
      if (study.settings.probes > 0)
        markers.points.push_back({x, quantity.scale * row[column], quantity.scale * row[column + "_error"]});
    }
    panel.curves.insert(panel.curves.end(), {line, markers});
  }
}

/// Against pT in up to three bins of eta, and against eta at up to three pT.
std::vector<Panel> grid_panels(const Study& study, const Quantity& quantity, Scale scale) {
  const int bins = *study.settings.eta_bins, rows = static_cast<int>(study.settings.pt.size());
  std::vector<Panel> panels;
  for (const int bin : rows > 1 || bins == 1 ? chosen_bins(study) : std::vector<int>{}) {
    const Figures& point = study.layouts.front().performance[bin];
    panels.push_back({fmt::format("{:.3g} < η < {:.3g}", point["min_eta"], point["max_eta"]), "pT (GeV)",
                      quantity.label, Scale::logarithmic, scale});
    add_curves(panels.back(), study, quantity, bin, bins, rows);
  }
  for (const int row : bins > 1 ? chosen_rows(study.settings.pt) : std::set<int>{}) {
    panels.push_back({fmt::format("pT = {:g} GeV", study.settings.pt[row]), "η", quantity.label, Scale::linear, scale});
    add_curves(panels.back(), study, quantity, row * bins, 1, bins);
  }
  return panels;
}

}  // namespace

std::vector<Picture> draw_pictures(const Study& study) {
  std::vector<std::string> labels;
  bool any_has_field = false;
  for (const LayoutFigures& layout : study.layouts) {
    labels.push_back(layout.variant.label);
    any_has_field = any_has_field || has_field(layout.variant.geometry);
  }
  const bool is_simulated = study.settings.probes > 0;
  std::vector<Picture> pictures{
      {"layout", "Layout",
       "Sensors are solid and passive material is dashed. What all layouts share is grey. From the side, z and r have "
       "different scales. Modules and a material map are not drawn.",
       draw(layout_panels(study), labels)},
      {"acceptance", "Acceptance, hits and material",
       fmt::format(
           "Ideal tracks of {} GeV from the luminous region, on live sensors. Material counts within a cylinder "
           "around all layers.",
           stiff_pt),
       draw(acceptance_panels(study), labels)}};
  if (is_simulated) {
    pictures.push_back({"efficiency", "Efficiency",
                        "The share of probes that a track finds, among those with hits on enough layers.",
                        draw(grid_panels(study, efficiency, Scale::percentage), labels)});
    pictures.push_back(
        {"fake", "Fake rate",
         "Tracks of which no particle made 75% of the hits, among all whose own pT and eta are nearest to "
         "that point.",
         draw(grid_panels(study, fake_rate, Scale::percentage), labels)});
  }
  for (const Quantity& quantity : std::span{resolutions}.subspan(any_has_field ? 0 : 1)) {
    pictures.push_back({quantity.column, quantity.label,
                        fmt::format("Half the central 68% interval. Lines come from the Kalman covariance{}.",
                                    is_simulated ? ", and markers from the perfect tracks of simulated probes" : ""),
                        draw(grid_panels(study, quantity, Scale::logarithmic), labels)});
  }
  return pictures;
}

}  // namespace trellis::study

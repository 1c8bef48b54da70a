#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <study/drawing.hpp>

namespace trellis::study {
namespace {

/// A surface, as a straight line in z and r.
struct Outline {
  float z_start, r_start, z_end, r_end;
  bool is_passive;

  friend bool operator==(const Outline&, const Outline&) = default;
};

/// An endless cylinder runs along `length`.
std::vector<Outline> outlines_of(const Geometry& geometry, const std::pair<float, float>& length) {
  std::vector<Outline> outlines;
  for (const Layer& layer : geometry.layers) {
    outlines.push_back(layer.kind == LayerKind::barrel
                           ? Outline{layer.z_min, layer.position, layer.z_max, layer.position, false}
                           : Outline{layer.position, layer.r_min, layer.position, layer.r_max, false});
  }
  for (const Passive& pipe : geometry.passives)
    outlines.push_back({length.first, pipe.radius, length.second, pipe.radius, true});
  for (const PassiveSurface& one : geometry.passive_surfaces)
    outlines.push_back({one.z_start, one.r_start, one.z_end, one.r_end, true});
  return outlines;
}

std::vector<PlotPoint> circle(double radius) {
  constexpr int corners = 72;
  std::vector<PlotPoint> points(corners + 1);
  for (int i = 0; i <= corners; ++i) {
    const double angle = 2 * std::numbers::pi * i / corners;
    points[i] = {radius * std::cos(angle), radius * std::sin(angle)};
  }
  return points;
}

/// The ranges in z and r of the sensors.
struct Extent {
  float z_min = 0, z_max = 0, radius = 0;
};

Extent extent_of(const Study& study, float within_radius) {
  Extent extent;
  for (const LayoutFigures& layout : study.layouts) {
    for (const Layer& layer : layout.variant.geometry.layers) {
      if (layer.r_max > within_radius) continue;
      extent = {std::min(extent.z_min, layer.z_min), std::max(extent.z_max, layer.z_max),
                std::max(extent.radius, layer.r_max)};
    }
  }
  return extent;
}

/// Lines of whole eta from z = 0, as far as they can be told apart.
void add_eta_lines(Panel& side, const Extent& extent, const Interval& range) {
  constexpr double beyond = 1.04;   // so that their notes clear the layers
  constexpr double closest = 0.05;  // of the picture, between two notes
  const double radius = beyond * extent.radius, width = extent.z_max - extent.z_min;
  for (const int sign : {1, -1}) {
    const double end = beyond * (sign > 0 ? extent.z_max : -extent.z_min);
    PlotPoint last{0, radius};
    for (int eta = 1; eta < 1 + (sign > 0 ? range.high : -range.low) && end > 0; ++eta) {
      const double r = std::min(radius, end / std::sinh(eta));
      const PlotPoint tip{sign * r * std::sinh(eta), r};
      if (std::hypot((tip.x - last.x) / width, (tip.y - last.y) / radius) < closest) continue;
      side.curves.push_back({"#ccc", Stroke::dashed, {{0, 0}, tip}, 0, fmt::format("η = {}", sign * eta)});
      last = tip;
    }
  }
}

/// Both views of what lies within a radius.
std::vector<Panel> views(const Study& study, float within_radius, const std::string& remark) {
  const Extent extent = extent_of(study, within_radius);
  Panel side{"From the side" + remark, "z (mm)", "r (mm)", Scale::linear, Scale::from_zero};
  Panel front{"Along the beam" + remark, "x (mm)", "y (mm)"};
  side.width = 2 * front.width;
  add_eta_lines(side, extent, *study.settings.eta);

  std::vector<std::vector<Outline>> outlines(study.layouts.size());
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    outlines[i] = outlines_of(study.layouts[i].variant.geometry, {extent.z_min, extent.z_max});
    std::erase_if(outlines[i], [&](const Outline& one) { return std::max(one.r_start, one.r_end) > within_radius; });
  }
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    const bool has_barrels = count_layers(study.layouts[i].variant.geometry).barrels > 0;
    for (const Outline& outline : outlines[i]) {
      const bool is_shared =
          std::ranges::all_of(outlines, [&](const auto& others) { return std::ranges::count(others, outline) > 0; });
      if (is_shared && i > 0) continue;
      const std::string colour = is_shared ? "#555" : colour_of(i, outlines.size());
      const Stroke stroke = outline.is_passive ? Stroke::dashed : Stroke::line;
      side.curves.push_back({colour, stroke, {{outline.z_start, outline.r_start}, {outline.z_end, outline.r_end}}});
      // The edges of disks would hide the barrels.
      const bool is_cylinder = outline.r_start == outline.r_end;
      if (is_cylinder || !has_barrels) front.curves.push_back({colour, stroke, circle(outline.r_start)});
      if (!is_cylinder && !has_barrels) front.curves.push_back({colour, stroke, circle(outline.r_end)});
    }
  }
  return {side, front};
}

}  // namespace

std::vector<Panel> layout_panels(const Study& study) {
  constexpr float inner_share = 0.12F;  // of the radius; layers within it would run together in the whole picture
  std::vector<Panel> panels = views(study, HUGE_VALF, "");
  const float inner_radius = inner_share * extent_of(study, HUGE_VALF).radius;
  if (extent_of(study, inner_radius).radius > 0)
    std::ranges::move(views(study, inner_radius, ": inner layers"), std::back_inserter(panels));
  return panels;
}

}  // namespace trellis::study

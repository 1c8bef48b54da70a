#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <study/plot.hpp>

namespace trellis::study {
namespace {

// In pixels.
constexpr int picture_width = 1200, panel_height = 390;
constexpr int left_margin = 66, right_margin = 18, top_margin = 28, bottom_margin = 46;
constexpr int line_height = 20, letter_width = 8;

/// Maps numbers to pixels along one side of a panel.
class Ruler {
 public:
  Ruler(std::vector<double> values, Scale scale, double first_pixel, double last_pixel)
      : is_logarithmic_{scale == Scale::logarithmic}, first_pixel_{first_pixel}, last_pixel_{last_pixel} {
    constexpr double padding = 0.05;                  // of the range, so that no point lies on the frame
    constexpr double whole = 100, least_percent = 3;  // a narrower range would show nothing but error bars
    for (double& value : values) value = measure(value);
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty() || scale == Scale::from_zero) values.push_back(0);
    auto [low, high] = std::ranges::minmax(values);
    if (scale == Scale::percentage) {
      low = std::clamp(low, 0.0, whole - least_percent);
      high = std::clamp(high, least_percent, whole);
    }
    const double room = padding * (high > low ? high - low : 1);
    low_ = scale == Scale::from_zero ? 0 : low - room;
    high_ = high + room;
  }

  /// What lies beyond the frame comes to lie on it.
  [[nodiscard]] double pixel(double value) const {
    return std::lerp(first_pixel_, last_pixel_, std::clamp((measure(value) - low_) / (high_ - low_), 0.0, 1.0));
  }

  [[nodiscard]] std::vector<double> ticks() const {
    constexpr double most_ticks = 8, decades_with_steps = 2.5, decades_of_even_ticks = 0.8;
    constexpr std::array steps{1.0, 2.0, 5.0, 10.0};
    std::vector<double> ticks;
    if (is_logarithmic_ && high_ - low_ > decades_of_even_ticks) {
      for (auto decade = static_cast<int>(std::floor(low_)); decade <= high_; ++decade) {
        for (const double step : std::span{steps}.first(high_ - low_ < decades_with_steps ? 3 : 1))
          ticks.push_back(step * std::pow(10, decade));
      }
    } else {
      const double low = is_logarithmic_ ? std::pow(10, low_) : low_,
                   high = is_logarithmic_ ? std::pow(10, high_) : high_;
      const double least = (high - low) / most_ticks, decade = std::pow(10, std::floor(std::log10(least)));
      const double step = decade * *std::ranges::lower_bound(steps, std::min(least / decade, steps.back()));
      for (int i = 0; i <= most_ticks; ++i) ticks.push_back((std::ceil(low / step) + i) * step);
    }
    std::erase_if(ticks, [&](double tick) { return measure(tick) < low_ || measure(tick) > high_; });
    return ticks;
  }

 private:
  [[nodiscard]] double measure(double value) const {
    return is_logarithmic_ ? std::log10(std::max(value, 0.0)) : value;
  }

  bool is_logarithmic_;
  double first_pixel_, last_pixel_;
  double low_ = 0, high_ = 0;
};

std::string svg_text(double x, double y, std::string_view text, std::string_view attributes = "text-anchor='middle'") {
  return fmt::format("<text x='{:.0f}' y='{:.0f}' {}>{}</text>\n", x, y, attributes, escaped(text));
}

std::string draw_curve(const Curve& curve, const Ruler& across, const Ruler& up) {
  std::string path, markers;
  bool continues = false;
  for (const auto& [x, y, error] : curve.points) {
    const bool continued = std::exchange(continues, std::isfinite(y));
    if (!continues) continue;
    const double column = across.pixel(x) + curve.shift, row = up.pixel(y);
    if (curve.stroke == Stroke::markers) {
      path += fmt::format("M{:.1f} {:.1f}V{:.1f}", column, up.pixel(y - error), up.pixel(y + error));
      markers += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'/>", column, row, curve.colour);
    } else {
      path += fmt::format("{}{:.1f} {:.1f}{}", continued ? 'L' : 'M', column, row, continued ? "" : "h0");
    }
  }
  if (!curve.note.empty()) {
    markers += svg_text(across.pixel(curve.points.back().x), up.pixel(curve.points.back().y) - 3, curve.note,
                        "text-anchor='middle' font-size='11' fill='#777'");
  }
  return fmt::format("<path d='{}' stroke='{}'{}/>{}\n", path, curve.colour,
                     curve.stroke == Stroke::dashed ? " stroke-dasharray='4 5' stroke-width='1'" : "", markers);
}

std::string draw_panel(const Panel& panel) {
  std::vector<double> xs, ys;
  for (const Curve& curve : panel.curves) {
    for (const auto& [x, y, error] : curve.points) {
      xs.push_back(x);
      ys.insert(ys.end(), {y - error, y + error});
    }
  }
  const double right = panel.width - right_margin, bottom = panel_height - bottom_margin;
  const double centre = (left_margin + right) / 2, middle = (top_margin + bottom) / 2;
  const Ruler across{xs, panel.x_scale, left_margin, right}, up{ys, panel.y_scale, bottom, top_margin};
  std::string svg, grid;
  for (const double tick : across.ticks()) {
    grid += fmt::format("M{:.1f} {}V{}", across.pixel(tick), top_margin, bottom);
    svg += svg_text(across.pixel(tick), bottom + line_height - 3, fmt::format("{:g}", tick));
  }
  if (std::ranges::none_of(ys, [](double y) { return std::isfinite(y); })) {
    svg += svg_text(centre, middle, "too few tracks");
  } else {
    for (const double tick : up.ticks()) {
      grid += fmt::format("M{} {:.1f}H{}", left_margin, up.pixel(tick), right);
      svg += svg_text(left_margin - 5, up.pixel(tick) + 4, fmt::format("{:g}", tick), "text-anchor='end'");
    }
  }
  svg += fmt::format(
      "<path d='{}' stroke='#e8e8e8' stroke-width='1'/><path d='M{} {}H{}V{}H{}z' stroke='#444' stroke-width='1'/>\n",
      grid, left_margin, top_margin, right, bottom, left_margin);
  for (const Curve& curve : panel.curves) svg += draw_curve(curve, across, up);
  return svg + svg_text(centre, top_margin - 8, panel.title) + svg_text(centre, panel_height - 8, panel.x_label) +
         svg_text(-middle, line_height - 4, panel.y_label, "text-anchor='middle' transform='rotate(-90)'");
}

/// Places boxes from left to right, and in a new row when one is full.
struct Flow {
  int x = 0, y = 0, bottom = 0;
  std::string svg{};

  void add(const std::string& box, int width, int height) {
    if (x + width > picture_width) end_row();
    svg += fmt::format("<g transform='translate({} {})'>\n{}</g>\n", x, y, box);
    x += width;
    bottom = y + height;
  }
  void end_row() {
    x = 0;
    y = bottom;
  }
};

}  // namespace

std::string colour_of(std::size_t index, std::size_t count) {
  // Okabe and Ito's, which the colour-blind can tell apart. Longer scans run from blue to red.
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
  constexpr std::size_t blue = 240;  // degrees of hue
  return count <= colours.size() ? colours.at(index)
                                 : fmt::format("hsl({}, 80%, 42%)", blue - blue * index / (count - 1));
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool is_control = static_cast<unsigned char>(letter) < ' ';
    safe += letter == '<'   ? "&lt;"
            : letter == '>' ? "&gt;"
            : letter == '&' ? "&amp;"
                            : std::string(1, is_control ? ' ' : letter);
  }
  return safe;
}

std::string draw(std::span<const Panel> panels, std::span<const std::string> labels) {
  Flow flow;
  for (std::size_t i = 0; i < labels.size() && labels.size() > 1; ++i) {
    flow.add(fmt::format("<path d='M{} 12h-20' stroke='{}' stroke-width='4'/>", left_margin - 6,
                         colour_of(i, labels.size())) +
                 svg_text(left_margin, line_height - 4, labels[i], ""),
             left_margin + letter_width * static_cast<int>(labels[i].size()), line_height);
  }
  flow.end_row();
  for (const Panel& panel : panels) flow.add(draw_panel(panel), panel.width, panel_height);
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {} {}' font-family='sans-serif' font-size='14' "
      "stroke-width='1.6' stroke-linecap='round' fill='#222'>\n<style>path {{ fill: none }}</style>\n"
      "<rect width='100%' height='100%' fill='#fff'/>\n{}</svg>\n",
      picture_width, flow.bottom, flow.svg);
}

}  // namespace trellis::study

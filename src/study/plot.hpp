#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

/// Plots as SVG, so that a report needs nothing but a browser.
namespace trellis::study {

struct PlotPoint {
  double x = 0, y = 0;  ///< a line breaks where y is NaN
  double error = 0;     ///< of y
};

enum class Stroke : std::uint8_t { line, dashed, markers };

struct Curve {
  std::string colour;
  Stroke stroke = Stroke::line;
  std::vector<PlotPoint> points{};
  double shift = 0;    ///< pixels to the right, so that the markers of layouts do not hide each other
  std::string note{};  ///< written at its last point
};

enum class Scale : std::uint8_t { linear, from_zero, logarithmic, percentage };

struct Panel {
  std::string title, x_label, y_label;
  Scale x_scale = Scale::linear, y_scale = Scale::linear;
  std::vector<Curve> curves{};
  int width = 400;  ///< pixels; with the default, what lies within the axes is a square
};

/// That of the layout with an index, among so many.
std::string colour_of(std::size_t index, std::size_t count);

/// Safe as text in HTML and SVG.
std::string escaped(std::string_view text);

/// Rows of panels, under a legend if there are several labels.
std::string draw(std::span<const Panel> panels, std::span<const std::string> labels);

}  // namespace trellis::study

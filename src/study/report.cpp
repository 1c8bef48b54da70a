#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <io/messages.hpp>
#include <io/output_file.hpp>
#include <io/output_folder.hpp>
#include <study/pictures.hpp>
#include <study/plot.hpp>
#include <study/report.hpp>

namespace trellis::study {
namespace {

using Cells = std::vector<std::vector<std::string>>;

constexpr const char* page_style = R"(
body { font-family: sans-serif; max-width: 75rem; margin: 2rem auto; padding: 0 1rem; color: #222; background: #fff }
table { border-collapse: collapse } tr:nth-child(even) { background: #f3f3f3 }
td, th { padding: 0.15rem 0.8rem; text-align: right } td { white-space: nowrap }
nav a { margin-right: 0.8rem; white-space: nowrap }
)";

std::string rounded(double figure) {
  constexpr double large = 999.5;  // three digits would need an exponent
  return std::isnan(figure) ? "-" : figure < large ? fmt::format("{:.3g}", figure) : fmt::format("{:.0f}", figure);
}

/// The simulated figure and its error, to the first two digits of that.
std::string with_error(const Figures& row, const Quantity& quantity) {
  const double value = quantity.scale * row[quantity.column];
  const double error = quantity.scale * row[quantity.column + std::string{"_error"}];
  if (!std::isnormal(error)) return rounded(value);
  const int decimals = std::max(0, 1 - static_cast<int>(std::floor(std::log10(error))));
  return fmt::format("{0:.{2}f} ± {1:.{2}f}", value, error, decimals);
}

Cells summary_cells(const LayoutFigures& layout, bool is_simulated) {
  Cells cells{{"pT (GeV)", "acceptance (%)"}};
  if (is_simulated) cells[0].insert(cells[0].end(), {efficiency.label, fake_rate.label});
  for (const Quantity& quantity : resolutions) {
    cells[0].emplace_back(quantity.label);
    if (is_simulated) cells[0].emplace_back("Kalman");
  }
  for (const Figures& row : layout.summary) {
    std::vector<std::string> line{fmt::format("{:g}", row["pt"]), rounded(100 * row["ideal_acceptance"])};
    if (is_simulated) line.insert(line.end(), {with_error(row, efficiency), with_error(row, fake_rate)});
    for (const Quantity& quantity : resolutions) {
      if (is_simulated) line.push_back(with_error(row, quantity));
      line.push_back(rounded(quantity.scale * row[std::string{"kalman_"} + quantity.column]));
    }
    cells.push_back(line);
  }
  return cells;
}

std::string agreement_sentence(const LayoutFigures& layout) {
  return fmt::format("Simulated over Kalman resolution, as the median of all points: pT {}, d0 {}, z0 {}.",
                     rounded(agreement(layout, "res_pt")), rounded(agreement(layout, "res_d0")),
                     rounded(agreement(layout, "res_z0")));
}

std::string conditions(const StudySettings& settings) {
  const SimulationSettings& simulation = settings.simulation;
  const std::string common = fmt::format(
      "Species {}, {:g} < eta < {:g} in {} bins, on {} layers or more, hit efficiency {:g}", settings.species,
      settings.eta->low, settings.eta->high, *settings.eta_bins, *settings.min_layers, simulation.efficiency);
  if (settings.probes == 0) return common + "; from the Kalman covariance alone.";
  return fmt::format(
      "{}; {} probes for each pT and bin, among collisions with dN/deta {:g}, pile-up {} and noise {:g}; seed {}.",
      common, settings.probes, simulation.dn_deta, simulation.pile_up, simulation.noise, simulation.seed);
}

std::string html_table(const Cells& cells) {
  std::string html = "<table>\n";
  for (const auto& line : cells) {
    html += "<tr>";
    for (const std::string& cell : line)
      html += fmt::format("<{0}>{1}</{0}>", &line == cells.data() ? "th" : "td", cell);
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string csv_field(std::string_view text) {
  std::string field;
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",\"\r\n") == std::string_view::npos ? field : '"' + field + '"';
}

/// What was not measured is blank.
std::string csv_table(const Study& study, TableOfLayout table) {
  std::string csv;
  for (const LayoutFigures& layout : study.layouts) {
    for (const Figures& row : layout.*table) {
      std::string header = "layout", line = csv_field(layout.variant.label);
      for (const auto& [name, value] : layout.variant.scanned + row) {
        header += "," + csv_field(name);
        line += std::isnan(value) ? "," : fmt::format(",{:.8g}", value);
      }
      if (csv.empty()) csv = header + '\n';
      csv += line + '\n';
    }
  }
  return csv;
}

}  // namespace

std::string text_report(const Study& study) {
  constexpr std::size_t least_width = 6;  // of a figure without an error
  std::string text = conditions(study.settings) + '\n';
  for (const LayoutFigures& layout : study.layouts) {
    const Cells cells = summary_cells(layout, study.settings.probes > 0);
    text += '\n' + layout.variant.label + '\n';
    for (const auto& line : cells) {
      for (std::size_t i = 0; i < line.size(); ++i)
        text += fmt::format(" {:>{}}", line[i], 1 + std::max(cells[0][i].size(), least_width));
      text += '\n';
    }
    if (study.settings.probes > 0) text += "  " + agreement_sentence(layout) + '\n';
  }
  return text;
}

std::string html_report(const Study& study) {
  std::string links, sections, warnings;
  for (const auto& [name, title, caption, svg] : draw_pictures(study)) {
    links += fmt::format("<a href='#{}'>{}</a> ", name, title);
    sections += fmt::format("<h2 id='{}'>{}</h2><p>{}</p>\n{}", name, title, caption, svg);
  }
  sections += "<h2 id='summary'>Summary</h2><p>Over the whole range of eta.</p>\n";
  std::vector<std::string> names;
  for (const LayoutFigures& layout : study.layouts) {
    const std::string& name = layout.variant.geometry.name;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    sections += fmt::format("<h3>{}</h3>\n{}", escaped(layout.variant.label),
                            html_table(summary_cells(layout, study.settings.probes > 0)));
    if (study.settings.probes > 0) sections += "<p>" + agreement_sentence(layout) + "</p>\n";
  }
  for (const std::string& warning : study.warnings) warnings += "<p><b>Warning:</b> " + escaped(warning) + "</p>\n";
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'><title>{0}</title><style>{1}</style>\n<h1>{0}</h1>\n"
      "<nav>{2}<a href='#summary'>Summary</a></nav>\n<p>{3}</p>\n{4}{5}</html>\n",
      "Layout study: " + escaped(io::join(names)), page_style, links, escaped(conditions(study.settings)), warnings,
      sections);
}

void write_study(const std::filesystem::path& destination, const Study& study) {
  io::OutputFolder folder{destination, io::FolderKind::study};
  io::write_document(folder.path() / io::study_marker, html_report(study));
  for (const auto& [name, table] : tables)
    io::write_document(folder.path() / (std::string{name} + ".csv"), csv_table(study, table));
  create_directory(folder.path() / "pictures");
  for (const Picture& picture : draw_pictures(study))
    io::write_document(folder.path() / "pictures" / (picture.name + ".svg"), picture.svg);
  folder.commit();
}

}  // namespace trellis::study

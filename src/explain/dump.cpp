#include <fmt/format.h>

#include <explain/causes.hpp>
#include <explain/explanation.hpp>
#include <io/csv_writer.hpp>
#include <io/output_folder.hpp>
#include <io/result_tables.hpp>
#include <map>

namespace trellis::explain {
namespace {

namespace fs = std::filesystem;

constexpr int dump_format_version = 1;

void dump_lines(const fs::path& folder, const std::vector<LineRecord>& lines) {
  constexpr float bin_width = 0.5F;  // mm: about the resolution of a line
  std::map<std::tuple<std::int64_t, std::int64_t, float>, int> bins;
  io::CsvWriter table{folder / "lines.csv",
                      {"t_min", "t_max", "z0", "sigma_z0", "d0", "sigma_d0", "phi", "tan_lambda"}};
  for (const LineRecord& line : lines) {
    table.row(line.time.begin, line.time.end, line.z0, std::sqrt(line.z0_variance), line.d0,
              std::sqrt(line.d0_variance), std::atan2(line.sin_phi, line.cos_phi), line.tan_lambda);
    ++bins[{line.time.begin, line.time.end, bin_width * std::floor(line.z0 / bin_width)}];
  }
  table.close();
  io::CsvWriter histogram{folder / "histogram.csv", {"t_min", "t_max", "z_min", "z_max", "lines"}};
  for (const auto& [bin, count] : bins) {
    const auto [begin, end, z] = bin;
    histogram.row(begin, end, z, z + bin_width, count);
  }
  histogram.close();
}

void dump_automaton(const fs::path& folder, const LossReport& report, const std::vector<Hit>& hits) {
  io::CsvWriter doublets{folder / "doublets.csv", {"pass", "outer_hit_id", "inner_hit_id", "curvature", "tan_lambda"}};
  for (const DoubletRecord& one : report.doublets)
    doublets.row(one.pass, hits[one.outer].id, hits[one.inner].id, one.curvature, one.tan_lambda);
  doublets.close();
  io::CsvWriter cells{folder / "cells.csv",
                      {"pass", "outer_hit_id", "middle_hit_id", "inner_hit_id", "curvature", "score", "level"}};
  for (const CellRecord& one : report.cells)
    cells.row(one.pass, hits[one.outer].id, hits[one.middle].id, hits[one.inner].id, one.curvature, one.score,
              one.level);
  cells.close();
}

}  // namespace

void Explanation::dump_labels(const fs::path& folder) const {
  io::CsvWriter table{folder / "labels.csv", {"track_id", "particle_id", "matches", "wrong_layers"}};
  for (const TrackLabel& label : matching_.tracks)
    table.row(table.rows(), label.particle, label.matches, label.wrong_layers);
  table.close();
}

void Explanation::dump_losses(const fs::path& folder) const {
  io::CsvWriter table{folder / "losses.csv", {"particle_id", "pass", "stage", "cut", "value", "limit"}};
  for (std::size_t particle = 0; particle < sample_.particles.size(); ++particle) {
    if (!label_of(particle).findable() || label_of(particle).found) continue;
    const Loss loss = furthest_of(particle);
    const Reason reason = reason_for(loss);
    table.row(sample_.particles[particle].id, loss.pass, reason.stage, reason.cut, loss.value, loss.limit);
  }
  table.close();
}

void Explanation::dump(const fs::path& folder) const {
  io::ResultTables tables{folder, {}};
  tables.append(report_.result);
  tables.close();
  dump_labels(folder);
  dump_losses(folder);
  dump_lines(folder, report_.lines);
  dump_automaton(folder, report_, sample_.hits);
  io::write_document(folder / io::dump_marker, fmt::format("{{\"format_version\": {}}}\n", dump_format_version));
}

}  // namespace trellis::explain

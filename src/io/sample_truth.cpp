#include <fmt/core.h>
#include <algorithm>
#include <io/csv_writer.hpp>
#include <io/sample_truth.hpp>
#include <io/table_reader.hpp>
#include <unordered_map>
#include <unordered_set>

namespace trellis::io {
namespace {

std::vector<std::uint64_t> read_truth(const std::filesystem::path& folder, const std::vector<Hit>& hits) {
  std::unordered_map<std::uint64_t, std::size_t> unlabelled;
  for (std::size_t i = 0; i < hits.size(); ++i) {
    if (!unlabelled.emplace(hits[i].id, i).second) {
      throw InputError{folder, fmt::format("two hits have the id {}, so the truth is ambiguous", hits[i].id)};
    }
  }
  TableReader table{find_table(folder, "truth"), {"hit_id", "particle_id"}};
  const Column hit = table.column("hit_id");
  const Column particle = table.column("particle_id");
  std::vector<std::uint64_t> truth(hits.size());
  while (table.next()) {
    const auto entry = unlabelled.extract(table.get<std::uint64_t>(hit));
    if (!entry) table.fail(fmt::format("hit {} is not among the hits, or is listed twice", table.text(hit)));
    truth[entry.mapped()] = table.get<std::uint64_t>(particle);
  }
  if (!unlabelled.empty()) {
    const auto first = std::ranges::find_if(hits, [&](const Hit& one) { return unlabelled.contains(one.id); });
    throw InputError{table.path(), fmt::format("{} hits have no row, the first is {}", unlabelled.size(), first->id)};
  }
  return truth;
}

std::vector<TrueParticle> read_particles(const std::filesystem::path& folder) {
  TableReader table{find_table(folder, "particles"),
                    {"particle_id", "pdg", "q", "primary", "vx", "vy", "vz", "px", "py", "pz"}};
  const auto number = [&](const char* name) { return table.get<double>(table.column(name)); };
  const auto integer = [&](const char* name) { return table.get<int>(table.column(name)); };
  std::vector<TrueParticle> particles;
  std::unordered_set<std::uint64_t> seen;
  while (table.next()) {
    const auto id = table.get<std::uint64_t>(table.column("particle_id"));
    if (!seen.insert(id).second) table.fail(fmt::format("particle {} is listed twice", id));
    particles.push_back({id, table.get(table.find_column("vertex_id"), std::uint64_t{0}), integer("pdg"), integer("q"),
                         integer("primary") == 1, number("vx"), number("vy"), number("vz"), number("px"), number("py"),
                         number("pz")});
  }
  return particles;
}

std::vector<TrueVertex> read_vertices(const std::filesystem::path& folder) {
  TableReader table{find_table(folder, "vertices"), {"vertex_id", "x", "y", "z", "t", "n_charged"}};
  const auto number = [&](const char* name) { return table.get<double>(table.column(name)); };
  std::vector<TrueVertex> vertices;
  while (table.next()) {
    vertices.push_back({table.get<std::uint64_t>(table.column("vertex_id")), number("x"), number("y"), number("z"),
                        number("t"), table.get<int>(table.column("n_charged"))});
  }
  return vertices;
}

}  // namespace

LabelledSample read_labelled_sample(const std::filesystem::path& folder) {
  auto [geometry, hits] = read_sample(folder);
  auto truth = read_truth(folder, hits);
  return {std::move(geometry), std::move(hits), std::move(truth), read_particles(folder), read_vertices(folder)};
}

void write_labelled_sample(const std::filesystem::path& folder, const LabelledSample& sample, HitsFormat format) {
  write_sample(folder, sample.geometry, sample.hits, format);
  const std::string suffix = format == HitsFormat::csv ? ".csv" : ".csv.gz";

  CsvWriter truth{folder / ("truth" + suffix), {"hit_id", "particle_id"}};
  for (std::size_t i = 0; i < sample.hits.size(); ++i) truth.row(sample.hits[i].id, sample.truth.at(i));
  truth.close();

  CsvWriter particles{folder / ("particles" + suffix),
                      {"particle_id", "vertex_id", "pdg", "q", "primary", "vx", "vy", "vz", "px", "py", "pz"}};
  const auto rounded = [](double value) { return static_cast<float>(value); };  // as precise as the hits
  for (const auto& [id, vertex_id, pdg, charge, primary, x, y, z, px, py, pz] : sample.particles) {
    particles.row(id, vertex_id, pdg, charge, primary ? 1 : 0, rounded(x), rounded(y), rounded(z), rounded(px),
                  rounded(py), rounded(pz));
  }
  particles.close();

  CsvWriter vertices{folder / "vertices.csv", {"vertex_id", "x", "y", "z", "t", "n_charged"}};
  for (const auto& [id, x, y, z, t, charged] : sample.vertices) {
    vertices.row(id, rounded(x), rounded(y), rounded(z), t, charged);
  }
  vertices.close();
}

}  // namespace trellis::io

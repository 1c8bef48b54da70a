#include <fmt/format.h>
#include <io/csv_writer.hpp>
#include <io/sample_digits.hpp>
#include <io/sample_truth.hpp>
#include <io/table_reader.hpp>
#include <unordered_map>
#include <unordered_set>

namespace trellis::io {
namespace {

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

HitTruth read_truth(const std::filesystem::path& file, std::span<const Hit> hits) {
  std::unordered_map<std::uint64_t, std::size_t> index;
  for (std::size_t i = 0; i < hits.size(); ++i) {
    if (!index.emplace(hits[i].id, i).second) {
      throw InputError{file, fmt::format("is ambiguous, because two hits have the id {}", hits[i].id)};
    }
  }
  TableReader table{file, {"hit_id", "particle_id"}};
  const Column hit = table.column("hit_id");
  const Column particle = table.column("particle_id");
  HitTruth truth{std::vector<std::uint64_t>(hits.size())};
  std::vector<bool> labelled(hits.size());
  while (table.next()) {
    const auto found = index.find(table.get<std::uint64_t>(hit));
    if (found == index.end()) {
      ++truth.rows_without_hit;
      continue;
    }
    if (labelled[found->second]) table.fail(fmt::format("hit {} is listed twice", found->first));
    labelled[found->second] = true;
    truth.particles[found->second] = table.get<std::uint64_t>(particle);
  }
  for (std::size_t i = 0; i < hits.size(); ++i) {
    if (!labelled[i]) throw InputError{file, fmt::format("has no row for hit {}", hits[i].id)};
  }
  return truth;
}

LabelledSample read_labelled_sample(const std::filesystem::path& folder) {
  auto [geometry, hits] = read_sample(folder);
  const std::filesystem::path truth_file = find_table(folder, "truth");
  auto [truth, rows_without_hit] = read_truth(truth_file, hits);
  if (rows_without_hit > 0) {
    throw InputError{truth_file, fmt::format("has {} rows for hits that are not in the sample", rows_without_hit)};
  }
  return {std::move(geometry), std::move(hits), std::move(truth), read_particles(folder), read_vertices(folder)};
}

void write_labelled_files(const std::filesystem::path& folder, const LabelledSample& sample, HitsFormat format) {
  write_sample_files(folder, sample.geometry, sample.hits, format);
  if (sample.digits) write_digits(folder, sample.geometry, *sample.digits, format);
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

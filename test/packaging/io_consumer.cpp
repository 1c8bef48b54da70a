// Calls all that Trellis::io exports, with neither Kokkos nor a tracker. It writes into the working folder.
#include <cstdio>
#include <geometry/its2_modules.hpp>
#include <io/files.hpp>
#include <io/scoring.hpp>
#include <io/simulation.hpp>

namespace {

using namespace trellis;

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error{what};
}

/// The one track that a perfect tracker finds in a sample of one particle.
Result true_result(const LabelledSample& sample) {
  Result result;
  for (const Hit& hit : sample.hits) result.hit_ids.push_back(hit.id);
  result.tracks.push_back({.at_beam = {.q_over_pt = 1}, .hit_count = static_cast<int>(sample.hits.size())});
  return result;
}

}  // namespace

int main() {
  const std::filesystem::path folder = "io_files";
  remove_all(folder);
  const LabelledSample made = simulate(its2_with_modules(), {.gun = Gun{}, .efficiency = 1, .digits = true});
  io::write_sample(folder / "labelled", made);
  io::write_sample(folder / "plain", Sample{made.geometry, made.hits}, io::HitsFormat::binary);
  io::write_result(folder / "result", true_result(made));
  io::write_detector(folder / "its2.json", Its2::geometry());
  io::write_settings(folder / "settings.toml", {.fit = {.mass = 0.5F}});

  const LabelledSample sample = io::read_labelled_sample(folder / "labelled");
  const Score figures = score(with_clusters(sample, sample.hits), io::read_result(folder / "result"));
  expect(figures.findable == 1 && figures.efficiency == 1 && !figures.figures().empty(), "the score");
  expect(io::read_sample(folder / "plain").hits.size() == made.hits.size(), "the hits");
  expect(io::read_digit_sample(folder / "labelled").digits.size() >= made.hits.size(), "the digits");
  expect(!io::read_clusters(folder / "result", sample.geometry), "the clusters");
  expect(io::read_detector(folder / "its2.json").bz == made.geometry.bz, "the detector");
  expect(io::read_settings(folder / "settings.toml").fit.mass == 0.5F, "the settings");
  try {
    io::read_sample(folder / "absent");
  } catch (const io::InputError& error) {
    std::puts(error.what());
    return 0;
  }
  return 1;
}

#include <catch2/catch.hpp>
#include <geometry/its2.hpp>
#include <io/result_tables.hpp>
#include <nlohmann/json.hpp>
#include <score/matching.hpp>
#include <score/score.hpp>
#include <simulate/random.hpp>
#include <support/command.hpp>

namespace trellis {
namespace {

using Catch::Contains;

/// Particle p has the hits 10 p + layer. Those of 1 to 4 are findable primaries; 5 is a secondary, 6 is soft, 7 is
/// forward and 8 is short. The hits of "particle 0" are noise.
LabelledSample small_sample() {
  LabelledSample sample{Its2::geometry()};
  for (std::uint64_t id = 0; id <= 8; ++id) {
    if (id > 0) sample.particles.push_back({id, 1, 211, 1, id != 5, 0, 0, 0, id == 6 ? 0.1 : 1, 0, id == 7 ? 2.0 : 0});
    for (int layer = 0; layer < (id == 8 ? 3 : 5); ++layer) {
      sample.hits.push_back({.id = 10 * id + layer, .layer = layer, .x = sample.geometry.layers[layer].position});
      sample.truth.push_back(id);
    }
  }
  return sample;
}

FoundTrack track_of(std::vector<std::uint64_t> hits, double pt = 1) {
  return {.q = 1, .pt = pt, .hit_ids = std::move(hits)};
}

/// The truth as a result, with every kind of fault that the figures count.
Result flawed_result(const LabelledSample& sample) {
  simulation::Random random{1, simulation::Random::Stream::readout};
  const auto blur = [&](double value, double sigma) { return static_cast<float>(value + sigma * random.normal()); };
  const Matching matching = match(sample, std::span<const FoundTrack>{});
  Result result;
  for (const TrueParticle& particle : sample.particles) {
    const TrueParameters truth = true_parameters(particle, sample.geometry.beam);
    for (int copies = random.chance(0.1) ? 0 : random.chance(0.1) ? 2 : 1; copies > 0; --copies) {
      Track track;
      track.d0 = blur(truth.d0, 0.1);
      track.chi2 = blur(9, 2);
      track.ndf = 9;
      track.first_hit = std::ssize(result.hit_ids);
      track.at_beam = {0,
                       0,
                       blur(truth.z0, 0.2),
                       blur(truth.phi, 0.01),
                       blur(std::sinh(truth.eta), 0.01),
                       blur(particle.charge, 0.05) / static_cast<float>(truth.pt)};
      track.at_beam.covariance.fill(0.02F);
      for (const std::size_t hit : matching.particles.at(particle.id).hits) {
        if (track.hit_count >= 3 && random.chance(0.05)) continue;
        const std::size_t other = (hit + 1000) % sample.hits.size();
        const bool swapped = random.chance(0.08) && sample.truth[other] != particle.id;
        result.hit_ids.push_back(sample.hits[swapped ? other : hit].id);
        ++track.hit_count;
      }
      if (track.hit_count >= 3) result.tracks.push_back(track);
    }
  }
  for (const TrueVertex& vertex : sample.vertices) {
    const auto time = static_cast<std::int64_t>(blur(vertex.t, 8));
    result.vertices.push_back({.x = blur(vertex.x, 0.02),
                               .y = blur(vertex.y, 0.02),
                               .z = blur(vertex.z, 0.3),
                               .time = {time - 12, time + (random.chance(0.1) ? 20000 : 12)}});
  }
  return result;
}

TEST_CASE("The figures count what they say", "[score]") {
  const Reconstruction found{{track_of({10, 11, 12, 13, 14}),  // perfect
                              track_of({10, 11, 12}),          // its duplicate
                              track_of({20, 21, 22, 3}),       // just pure enough
                              track_of({30, 31, 32, 43, 44}),  // fake
                              track_of({40, 41, 42}),          // too short to find its particle
                              track_of({50, 51, 52, 53}), track_of({0, 1, 2, 4}, 0.1)}};
  const Score figures = score(small_sample(), found);
  CHECK(figures.findable == 4);
  CHECK(figures.efficiency == 0.5);
  CHECK(figures.perfect == 0.25);
  CHECK(figures.secondary == 1);
  CHECK(figures.soft == 0);
  CHECK(figures.fake == Approx(1.0 / 6));
  CHECK(figures.impure == Approx(2.0 / 6));
  CHECK(figures.duplicate == Approx(1.0 / 6));
  CHECK(figures.stray == Approx(2.0 / 7));
  CHECK(std::isnan(figures.res_pt));
  CHECK_FALSE(figures.has_vertices);
  CHECK(score(small_sample(), found, {.min_pt = 0.05, .max_eta = 2}).findable == 6);
  CHECK(match(small_sample(), found.tracks).tracks[3].wrong_layers == 0b11000);
}

TEST_CASE("The range may be signed, and ask for other than four layers", "[score]") {
  const Reconstruction found{{track_of({10, 11, 12, 13, 14}), track_of({80, 81, 82}), track_of({70, 71, 72, 73, 74})}};
  const Score usual = score(small_sample(), found), short_ones = score(small_sample(), found, {.min_layers = 3});
  CHECK(usual.acceptance == Approx(4.0 / 5));
  CHECK(usual.efficiency == Approx(1.0 / 4));
  CHECK(short_ones.acceptance == 1);
  CHECK(short_ones.efficiency == Approx(2.0 / 5));
  CHECK(score(small_sample(), found, {.max_eta = 2, .min_eta = 1}).efficiency == 1);
  CHECK(score(small_sample(), found, {.max_eta = -1, .min_eta = -2}).findable == 0);
  CHECK_THROWS_WITH(score(small_sample(), found, {.max_eta = 1, .min_eta = 2}), Contains("min_eta below max_eta"));
  CHECK_THROWS_WITH(score(small_sample(), found, {.min_layers = 2}), Contains("from 3 to 64"));
}

TEST_CASE("The bins add up to the whole, and without a field pT has no figures", "[score]") {
  LabelledSample sample = io::read_labelled_sample(TRELLIS_DATA_DIR "/its2-pp");
  const Result result = flawed_result(sample);
  const Score figures = score(sample, result, {.min_eta = -0.5});
  for (const std::vector<Figures>& table : {figures.by_eta, {figures.by_pt.begin() + 2, figures.by_pt.end()}}) {
    double findable = 0, found = 0;
    for (const Figures& bin : table) {
      findable += bin["findable"];
      if (bin["findable"] > 0) found += bin["findable"] * bin["efficiency"];
    }
    CHECK(findable == figures.findable);
    CHECK(found / findable == Approx(figures.efficiency));
  }
  CHECK(figures.by_eta[0]["min_eta"] == -0.5);
  CHECK(figures.by_eta[0]["res_z0"] == Approx(0.2).margin(3 * figures.by_eta[0]["res_z0_error"]));
  sample.geometry.bz = 0;
  const Score straight = score(sample, result, {.min_eta = -0.5});
  CHECK(straight.res_d0 == figures.res_d0);
  for (const double figure : {straight.res_pt, straight.pull_qopt, straight.bias_pt, straight.by_eta[0]["res_pt"]})
    CHECK(std::isnan(figure));
}

TEST_CASE("Vertices match one to one, in z and in a short time", "[score]") {
  LabelledSample sample = small_sample();
  sample.vertices = {{1, 0, 0, 0.0, 50, 9}, {2, 0, 0, 0.3, 50, 9}, {3, 0, 0, 9, 50, 9}, {4, 0, 0, 20, 50, 1}};
  const std::vector<FoundVertex> vertices{
      {0, 0, 0.2, 0, 100}, {0, 0, 9, 60, 100}, {0, 0, 9, 0, 1e5}, {0, 0, 20, 0, 100}};
  CHECK(match(sample, vertices) == std::vector<std::optional<std::size_t>>{{}, 0, {}, 3});
  const Score figures = score(sample, Reconstruction{{}, vertices});
  CHECK(figures.vertex_efficiency == Approx(1.0 / 3));
  CHECK(figures.vertex_fake == 0.5);
}

TEST_CASE("Resolutions and pulls recover a known smearing", "[score]") {
  const LabelledSample sample = io::read_labelled_sample(TRELLIS_DATA_DIR "/its2-pp");
  const Score figures = score(sample, flawed_result(sample));
  CHECK(figures.res_pt == Approx(0.05).epsilon(0.1));
  CHECK(figures.res_phi == Approx(0.01).epsilon(0.1));
  CHECK(figures.res_d0 == Approx(0.1).epsilon(0.1));
  CHECK(figures.pull_z0 == Approx(0.2 / std::sqrt(0.02)).epsilon(0.1));
  CHECK(figures.chi2 == Approx(1).epsilon(0.05));
}

TEST_CASE("A track that cannot be scored is refused", "[score]") {
  const auto refusal = [](std::vector<std::uint64_t> hits) {
    return score(small_sample(), Reconstruction{{track_of(std::move(hits))}});
  };
  CHECK_THROWS_WITH(refusal({10, 11}), Contains("under 3 hits"));
  CHECK_THROWS_WITH(refusal({10, 11, 11}), Contains("hit 11 twice"));
  CHECK_THROWS_WITH(refusal({10, 11, 999}), Contains("hit 999"));
}

TEST_CASE("Truth that does not fit the hits is refused", "[score]") {
  const test::Scratch folder;
  io::write_labelled_files(folder.path(), small_sample(), io::HitsFormat::csv);
  REQUIRE(io::read_labelled_sample(folder.path()).truth == small_sample().truth);
  const std::string truth = test::contents(folder / "truth.csv");
  const auto [text, cause] =
      GENERATE_REF(table<std::string, std::string>({{truth + "10,2\n", "hit 10 is listed twice"},
                                                    {truth + "999,2\n", "1 rows for hits that are not"},
                                                    {test::replaced(truth, "\n10,1\n", "\n"), "no row for hit 10"}}));
  folder.write("truth.csv", text);
  CHECK_THROWS_WITH(io::read_labelled_sample(folder.path()), Contains("truth.csv") && Contains(cause));
}

TEST_CASE("trellis score agrees with the scorer in memory, and with the validation script", "[score]") {
  const std::string name = GENERATE("its2-pp-damaged", "pixel-ttbar");
  const std::string path = TRELLIS_DATA_DIR "/" + name;
  const LabelledSample sample = io::read_labelled_sample(path);
  const Result result = flawed_result(sample);
  const test::Scratch folder;
  io::ResultTables tables{folder.path(), {}};
  tables.append(result);
  tables.close();
  const std::string arguments = "'" + path + "' . --json";
  const auto printed = nlohmann::json::parse(test::run_trellis(folder, "score " + arguments).output);
  for (const auto& [figure, value] : score(sample, result).figures()) {
    CAPTURE(name, figure);
    CHECK(printed.at(std::string{figure}).get<double>() == Approx(value).epsilon(1e-3));
  }

  const Score forward = score(sample, result, {.max_eta = -0.2, .min_eta = -1, .min_layers = 3});
  const auto binned =
      nlohmann::json::parse(test::run_trellis(folder, "score " + arguments + " --eta -1:-0.2 --layers 3").output);
  CHECK(binned.at("findable") == forward.findable);
  CHECK(binned.at("by_eta").at(9).at("efficiency").get<double>() == forward.by_eta.at(9)["efficiency"]);
  CHECK(binned.at("by_pt").back().at("max_pt").is_null());

  const std::filesystem::path script = TRELLIS_VALIDATION_DIR "/score";
  if (!exists(script)) return;
  const std::string line =
      "cd '" + folder.path().string() + "' && '" + script.string() + "' " + arguments + " >reference";
  REQUIRE(std::system(line.c_str()) == 0);
  const auto reference = nlohmann::json::parse(test::contents(folder / "reference"));
  CHECK(printed.size() == reference.size() + 3);  // the script has no acceptance, by_pt and by_eta
  for (const auto& [figure, value] : reference.items()) {
    CAPTURE(name, figure);
    CHECK(printed.at(figure).get<double>() == Approx(value.get<double>()).epsilon(1e-9));
  }
}

}  // namespace
}  // namespace trellis

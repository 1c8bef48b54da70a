#include <command/any_layout.hpp>
#include <command/workspace.hpp>
#include <io/calibration_files.hpp>
#include <io/table_reader.hpp>
#include <support/misalign.hpp>

namespace trellis::test::calibrate_command {

using Catch::Matchers::Contains;

void put(const Scratch& folder, const std::string& name, const LabelledSample& sample) {
  create_directory(folder / name);
  io::write_labelled_files(folder / name, sample, io::HitsFormat::csv);
}

std::vector<Placement> read_groups(const std::filesystem::path& file) {
  io::TableReader table{file, {"group"}};
  const auto three = [&](const std::string& prefix) {
    const auto get = [&](const char* axis) { return table.get<float>(table.column(prefix + axis)); };
    return std::array{get("x"), get("y"), get("z")};
  };
  std::vector<Placement> groups;
  while (table.next()) {
    groups.push_back({.id = table.get<std::int64_t>(table.column("group")),
                      .layer = table.get<int>(table.column("layer")),
                      .centre = three(""),
                      .shift = three("d"),
                      .shift_error = three("sigma_d"),
                      .rotation = three("r"),
                      .rotation_error = three("sigma_r")});
  }
  return groups;
}

Score score_of(const Workspace& folder, const LabelledSample& sample, const std::string& arguments) {
  folder.succeed("reco -o result " + arguments);
  return score(sample, read_reconstruction(folder / "result"));
}

TEST_CASE("Displaced disks are found with sound pulls, from several samples", "[layouts]") {
  if (skip_if_not_built(CmsPhase1::geometry())) return;
  const Workspace folder;
  LabelledSample sample =
      with_modules(simulate(CmsPhase1::geometry(), {.events = 60, .dn_deta = 12, .min_pt = 0.8}), 4);
  put(folder, "ideal", sample);
  const auto truth = misalign(sample, &Module::group, 0.15, 1e-3);
  put(folder, "all", sample);
  const auto middle = sample.hits[sample.hits.size() / 2].frame;
  for (const bool is_early : {true, false}) {
    std::vector<Hit> hits = sample.hits;
    std::erase_if(hits, [&](const Hit& hit) { return (hit.frame < middle) != is_early; });
    create_directory(folder / (is_early ? "early" : "late"));
    io::write_sample_files(folder / (is_early ? "early" : "late"), sample.geometry, hits);
  }
  CHECK(folder.succeed("calibrate early late -o calibration --strict").errors.empty());
  std::vector<Placement> groups = read_groups(folder / "calibration/groups.csv");
  std::erase_if(groups, [](const Placement& group) { return group.layer < 4; });
  REQUIRE(groups.size() == 24);
  CHECK(pull_width(groups, truth) == Approx(1).margin(0.3));

  const Score ideal = score_of(folder, sample, "ideal"),
              found = score_of(folder, sample, "all --calibration calibration");
  CHECK(score_of(folder, sample, "all").chi2 > 3 * ideal.chi2);
  CHECK(found.chi2 < 1.1 * ideal.chi2);
  CHECK(found.efficiency > ideal.efficiency - 0.005);
}

TEST_CASE("The planes of a telescope are aligned, and its beam stays as given", "[layouts]") {
  Geometry geometry{.beam = {.sigma_xy = 3, .sigma_z = 50}};
  constexpr Sensors pixels{.x_over_x0 = 0.002F, .sigma_u = 0.005F, .sigma_v = 0.005F, .frame_length = 25};
  for (int i = 0; i < 6; ++i) geometry.layers.push_back(disk(300 + 40 * static_cast<float>(i), 0, 25, pixels));
  if (skip_if_not_built(geometry)) return;
  const Workspace folder;
  LabelledSample sample = with_modules(simulate(geometry, {.events = 500, .test_beam = 5}), 1);
  misalign(sample, &Module::group, 0.2, 2e-3);
  put(folder, "run", sample);
  CHECK_THAT(folder.succeed("calibrate run -o calibration --strict --set fit.nominal_pt=5").output,
             Contains("shear of x with z"));
  folder.succeed("reco run -o result --calibration calibration --set fit.nominal_pt=5");
  double chi2 = 0, ndf = 0;
  for (const FoundTrack& track : read_reconstruction(folder / "result").tracks) {
    chi2 += track.chi2;
    ndf += track.ndf;
  }
  CHECK(ndf > 0.95 * 8 * 500);
  CHECK(chi2 / ndf == Approx(1).margin(0.15));
  CHECK(io::StoredCalibration{folder / "calibration"}.calibration().beam.sigma_xy == 3);
}

TEST_CASE("calibrate replaces only a calibration, and reco refuses that of another detector") {
  const Workspace folder;
  folder.succeed("calibrate sample -o calibration");
  folder.succeed("calibrate sample -o calibration");
  folder.succeed("reco sample -o result --calibration calibration");
  CHECK_THAT(run_trellis(folder, "calibrate sample -o result").errors, Contains("holds other files"));
  CHECK_THAT(run_trellis(folder, "reco sample -o calibration").errors, Contains("holds other files"));
  CHECK_THAT(run_trellis(folder, "reco sample -o result --calibration sample").errors, Contains("not a calibration"));
  CHECK(run_trellis(folder, "calibrate sample -o other --uncertainty 0").status == 2);
  CHECK(run_trellis(folder, "calibrate sample -o other --set input.vertices=vertices.csv").status == 2);

  const std::string resume = "reco sample -o result --calibration calibration --resume";
  CHECK_THAT(folder.succeed(resume).output, Contains("complete already"));
  folder.write("calibration/hot_pixels.csv", "module_id,col,row\n\n");
  CHECK_THAT(folder.succeed(resume).output, !Contains("complete already"));

  folder.simulate("its3", "--detector its3");
  for (const char* arguments : {"reco its3 -o other --calibration calibration", "calibrate sample its3 -o other"}) {
    const Outcome refused = run_trellis(folder, arguments);
    CHECK(refused.status == 1);
    CHECK_THAT(refused.errors, Contains("another detector"));
  }
  CHECK_FALSE(exists(folder / "other"));
}

TEST_CASE("reco writes a residual for each hit and a Millepede record for each track, and no stale ones") {
  const Workspace folder;
  folder.succeed("reco sample -o result --set output.residuals=true --set output.millepede=true");
  const std::vector<FoundTrack> tracks = read_reconstruction(folder / "result").tracks;
  io::TableReader table{folder / "result/residuals.csv", {"track_id", "hit_id"}};
  double hits = 0, within_one_sigma = 0;
  for (const FoundTrack& track : tracks) {
    for (const std::uint64_t id : track.hit_ids) {
      REQUIRE((table.next() && table.get<std::uint64_t>(table.column("hit_id")) == id));
      hits += 1;
      within_one_sigma +=
          std::abs(table.get<float>(table.column("residual_u"))) < table.get<float>(table.column("sigma_u"));
    }
  }
  CHECK(within_one_sigma / hits == Approx(0.68).margin(0.05));

  const std::string bytes = contents(folder / "result/mille.bin");
  std::size_t records = 0, at = 0;
  for (std::int32_t words = 0; at < bytes.size(); at += sizeof words * (1 + words), ++records)
    std::memcpy(&words, &bytes[at], sizeof words);
  CHECK(at == bytes.size());
  CHECK(records == tracks.size());

  folder.succeed("reco sample -o result");
  CHECK_FALSE(exists(folder / "result/residuals.csv"));
  CHECK_FALSE(exists(folder / "result/mille.bin"));
}

}  // namespace trellis::test::calibrate_command

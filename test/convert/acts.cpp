#include <catch2/catch.hpp>
#include <convert/convert.hpp>
#include <numbers>
#include <support/command.hpp>

namespace trellis::test::acts_files {

using Catch::Contains;

std::string geometry_id(std::uint64_t volume, std::uint64_t layer, std::uint64_t sensor) {
  return std::to_string(volume << 56U | layer << 36U | sensor << 8U);
}

const std::string pixels = geometry_id(3, 2, 1), strips = geometry_id(5, 2, 1), ring = geometry_id(6, 4, 1);

/// A barrel's pixel sensor at x = 30 whose bounds are off its origin, a trapezoid of strips at z = -900, and a ring at
/// z = 400. One measurement of each event is noise, and one belongs to a secondary.
std::map<std::string, std::string> tables() {
  const std::string barcode = "particle_id_pv,particle_id_sv,particle_id_part,particle_id_gen,particle_id_subpart,";
  const std::string particles = barcode + "particle_type,vx,vy,vz,px,py,pz,q\n1,0,70000,0,0,13,0,0,5,1,0,0,-1\n";
  return {{"detectors.csv",
           "geometry_id,module_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw,bounds_type,"
           "bound_param0,bound_param1,bound_param2,bound_param3\n" +
               pixels + ",1,30,0,0,0,0,1,1,0,0,0,1,0,6,-8,-40,8,60\n" +     //
               strips + ",1,0,500,-900,1,0,0,0,1,0,0,0,1,7,20,30,60,0\n" +  //
               ring + ",1,0,0,400,1,0,0,0,1,0,0,0,1,3,50,150,3.14159,0\n"},
          {"material-map.json", R"({"Surfaces": {"entries": [
 {"volume": 3, "layer": 2, "sensitive": 1, "value": {"material": {"data": [[{"material": [100, 1, 28, 14, 1e-4], "thickness": 0.2}]]}}},
 {"volume": 3, "layer": 2, "approach": 2, "value": {"material": {"data": [[
   {"material": [100, 1, 28, 14, 1e-4], "thickness": 2}, {"material": null, "thickness": 5}]]}}},
 {"volume": 3, "layer": 3, "value": {"material": {"data": [[{"material": [100, 1, 28, 14, 1e-4], "thickness": 9}]]}}},
 {"volume": 1, "layer": 2, "value": {"bounds": {"type": "CylinderBounds", "values": [19, 3000, 3.14, 0]},
   "transform": {"rotation": null, "translation": null},
   "material": {"data": [[{"material": [400, 1, 9, 4, 2e-4], "thickness": 0.8}]]}}}]}})"},
          {"measurements.csv", "measurement_id,geometry_id,local_key,local0,local1,var_local0,var_local1\n7," + pixels +
                                   ",\x06,0.025,5.05,1e-4,4e-4\n8," + strips + ",\x02,-3,0,9e-4,0\n9," + ring +
                                   ",\x06,100,1.5707963,0.25,1e-8\n"},
          {"hits.csv", barcode + "geometry_id,tx,ty,tz\n1,0,70000,1,4," + strips + ",-3,520,-900\n1,0,70000,0,0," +
                           pixels + ",30,0.27,5\n"},
          {"measurement-simhit-map.csv", "measurement_id,hit_id\n7,1\n8,0\n"},
          {"cells.csv", "measurement_id,channel0,channel1,value\n7,160,450,0.1\n"},
          {"particles.csv", particles},
          {"particles_simulated.csv", particles + "1,0,70000,1,4,11,0,100,-200,0,0,-0.1,0\n"}};
}

void write_events(const Scratch& folder, const std::map<std::string, std::string>& files = tables()) {
  for (const auto& [name, text] : files) {
    const bool is_geometry = name == "detectors.csv" || name == "material-map.json";
    for (const std::string prefix : {"event000000009-", "event000000012-"})
      folder.write((is_geometry ? "" : prefix) + name, text);
  }
}

TEST_CASE("ACTS's measurements keep their sensors, variances and material", "[convert]") {
  const Scratch folder;
  write_events(folder);
  REQUIRE(run_trellis(folder, "convert acts . -o sample").status == 0);
  const LabelledSample sample = io::read_labelled_sample(folder / "sample");
  const Geometry& geometry = sample.geometry;
  REQUIRE(geometry.layers.size() == 3);
  REQUIRE(sample.hits.size() == 6);
  const Hit &pixel = sample.hits[3], &strip = sample.hits[4], &polar = sample.hits[5];

  CHECK((pixel.id == 1'000'000'007 && pixel.frame == 1 && pixel.layer == 0 && pixel.size_u == 1));
  CHECK((pixel.x == 30 && pixel.y == 0.025F && pixel.z == 5.05F));
  CHECK(geometry.modules.at(pixel.module).centre[2] == 10);
  CHECK(geometry.layers[0].sigma_v == Approx(0.02));
  CHECK((strip.x == -3 && strip.y == 500 && geometry.layers.at(strip.layer).position == -900));
  CHECK(geometry.layers[2].sigma_v == Approx(120 / std::sqrt(12)));
  CHECK((polar.y == 100 && polar.module == -1 && geometry.layers[1].r_max == Approx(150)));
  CHECK(std::abs(polar.alpha) == Approx(std::numbers::pi));
  CHECK((geometry.layers[1].sigma_u == Approx(0.01) && geometry.layers[1].sigma_v == 0.5F));

  CHECK(geometry.layers[0].x_over_x0 == Approx(0.002 + 0.01));
  CHECK(geometry.layers[0].g_per_cm2 == Approx(1.2 * 0.28));
  REQUIRE(geometry.passives.size() == 1);
  CHECK((geometry.passives[0].radius == 19 && geometry.passives[0].x_over_x0 == Approx(0.002)));
  CHECK(geometry.bz == 2);  // which moves this muon by 0.27 mm

  CHECK(sample.truth == std::vector<std::uint64_t>{1, 2, 0, 3, 4, 0});
  CHECK((sample.particles.at(2).primary && !sample.particles.at(3).primary));
  CHECK(sample.vertices.at(1).t == 37.5);
  CHECK(acts::read_event_numbers(folder / "sample") == std::vector<std::uint64_t>{9, 12});
  CHECK(acts::read_barcodes(folder / "sample").at(4) == acts::Barcode{1, 0, 70000, 1, 4});
}

TEST_CASE("Options choose ACTS's events, volumes and cells", "[convert]") {
  const Scratch folder;
  write_events(folder);
  CHECK_THROWS_WITH(convert_acts(folder.path(), {.cells = true}), Contains("4 of 6 have none"));
  const Conversion conversion = convert_acts(folder.path(), {.bz = -1, .volumes = {3}, .skip = 1, .cells = true});
  const LabelledSample& sample = conversion.sample;
  CHECK(conversion.events == std::vector<std::uint64_t>{12});
  CHECK_THAT(conversion.notes.at(0), Contains("2 hits of other volumes"));
  CHECK(sample.geometry.bz == -1);
  CHECK((sample.geometry.modules.at(0).pitch_u == 0.05F && sample.geometry.modules.at(0).pitch_v == 0.1F));
  CHECK(sample.digits.value_or(std::vector<Digit>{}).at(0).pixel == Pixel{0, 160, 450});
  CHECK(run_trellis(folder, "convert acts . -o sample --volumes 3,x").status == 2);
  CHECK(run_trellis(folder, "convert trackml . -o sample --cells").status == 2);
}

TEST_CASE("Later events get the detector that was written beside the first", "[convert]") {
  const Scratch folder;
  write_events(folder);
  const std::string sensor = R"("sensitive": 1, "value")";
  remove(folder / "material-map.json");
  folder.write("event000000009-detector.json", tables().at("material-map.json"));
  CHECK(convert_acts(folder.path(), {.skip = 1}).sample.geometry.layers.at(0).x_over_x0 == Approx(0.002 + 0.01));
  folder.write("event000000009-detector.json",
               replaced(tables().at("material-map.json"), sensor, R"("approach": 1, "value")"));
  const std::vector<std::string> notes = convert_acts(folder.path(), {}).notes;
  CHECK(std::ranges::any_of(notes, [](const std::string& note) { return Contains("their supports'").match(note); }));
}

TEST_CASE("Without sensors, a layer holds the ends of its strips", "[convert]") {
  const Scratch folder;
  auto files = tables();
  files.erase("detectors.csv");
  files["measurements.csv"] = "measurement_id,geometry_id,global_x,global_y,global_z\n7," + pixels +
                              ",30,0.25,5.04\n8," + strips + ",-3,500,-900\n";
  write_events(folder, files);
  const std::vector<Layer> layers = convert_acts(folder.path()).sample.geometry.layers;
  CHECK(layers.at(0).sigma_v == Approx(0.04).epsilon(0.01));
  CHECK(layers.at(1).sigma_v == Approx(20).epsilon(0.01));
  CHECK(layers.at(1).r_max > 520);
}

TEST_CASE("An old ACTS's crossings give the layers, and keep their particles' ids", "[convert]") {
  const Scratch folder;
  const auto row = [](std::uint64_t volume, std::uint64_t layer, const std::string& position) {
    return "4503599644147712," + std::to_string(volume << 56U | layer << 36U | 77U) + "," + position + "\n";
  };
  // Only the other layer of its volume shows that the third hit is on a barrel.
  folder.write("event7-hits.csv", "particle_id,geometry_id,tx,ty,tz\n" + row(2, 2, "40,0,-90") + row(2, 2, "0,42,90") +
                                      row(2, 4, "80,0,300") + row(9, 14, "99,0,1500") + row(12, 2, "300,0,-2950"));
  folder.write("event7-particles_initial.csv",
               "particle_id,particle_type,vx,vy,vz,px,py,pz,q\n4503599644147712,13,0,0,0,1,0,0,-1\n");
  const LabelledSample sample = convert_acts(folder / "event7-hits.csv").sample;
  std::vector<float> positions;
  for (const Hit& hit : sample.hits) positions.push_back(sample.geometry.layers.at(hit.layer).position);
  CHECK(positions == std::vector<float>{41, 41, 80, 1500, -2950});
  CHECK((sample.hits.at(4).id == 4 && sample.hits.at(4).frame == 0));
  CHECK(sample.particles.at(0).pdg == 13);
  CHECK((sample.truth.at(4) == 4503599644147712 && sample.particles.at(0).id == 4503599644147712));
}

TEST_CASE("A fault in ACTS's files is named", "[convert]") {
  struct Fault {
    std::string file, from, to, cause;
  };
  for (const auto& [file, from, to, cause] : std::vector<Fault>{
           {"measurements.csv", strips, "77", "measurements.csv:3: geometry_id 77 is not among the sensors"},
           {"measurements.csv", "\n8,", "\n7,", "measurement 7 is listed twice"},
           {"measurements.csv", "9e-4", "-9e-4", "a variance is negative"},
           {"measurements.csv", "0.025", "25", "event 9: hit 7 at u = 25"},
           {"measurement-simhit-map.csv", "7,1", "7,0", "map.csv:2: hit 0 is not on the measurement's sensor"},
           {"cells.csv", "\n7,", "\n6,", "there is no measurement 6"},
           {"particles.csv", "_gen", "_x", "missing column 'particle_id_gen'"},
           {"detectors.csv", "30,0,0,0,0,1,1", "30,0,0,0,0,1,2", "needs axes u and v of unit length"},
           {"material-map.json", "0.2}", "\"thin\"}", "material-map.json: is no valid map"}}) {
    const Scratch folder;
    auto files = tables();
    files[file] = replaced(files[file], from, to);
    write_events(folder, files);
    CHECK_THROWS_WITH(convert_acts(folder.path()), Contains(cause));
  }
  const Scratch folder;
  write_events(folder);
  remove(folder / "event000000012-measurements.csv");
  CHECK_THROWS_WITH(convert_acts(folder.path()), Contains("event000000012-measurements.csv: there is no such file"));
}

TEST_CASE("Tracks go back under ACTS's ids", "[convert]") {
  const Scratch folder;
  write_events(folder);
  REQUIRE(run_trellis(folder, "convert acts . -o sample").status == 0);
  std::string names = "track_id,q,pt,eta,phi,d0,z0,chi2,ndf,hit_ids,x,y";
  std::string track = "0,-1,2,0,0,0.25,5,3,2,1000000007 1000000009,0,0.25";
  folder.write("result/tracks.csv", names + "\n" + track + "\n");
  CHECK_THAT(run_trellis(folder, "export acts sample result -o back").errors, Contains("output.covariances=true"));

  for (int row = 0; row < 5; ++row) {
    for (int column = 0; column <= row; ++column) {
      names += ",cov_" + std::to_string(row) + std::to_string(column);
      track += row == column ? "," + std::to_string(row + 1) : row == 4 && column == 0 ? ",0.5" : ",0";
    }
  }
  folder.write("result/tracks.csv", names + "\n" + replaced(track, "07 ", "06 ") + "\n");
  CHECK_THAT(run_trellis(folder, "export acts sample result -o back").errors, Contains("unknown hit 1000000006"));
  CHECK_FALSE(exists(folder / "back"));

  folder.write("result/tracks.csv", names + "\n" + track + "\n");
  REQUIRE(run_trellis(folder, "export acts sample result -o back").status == 0);
  CHECK_THAT(contents(folder / "back/event000000012-tracks_trellis.csv"),
             Contains("\n0,2,3,2,1.5,2,0,0,vp=1|vs=0|p=70000|g=0|sp=0,1,0.5,\"[7,9,]\"\n"));
  CHECK_THAT(contents(folder / "back/event000000009-tracks_trellis.csv"), Catch::EndsWith("Measurements_ID\n"));
  io::TableReader table{folder / "back/event000000012-track_parameters_trellis.csv", {"trackid"}};
  REQUIRE(table.next());
  const std::map<std::string, double> expected{{"d0", 0.25},    {"z0", 5},         {"theta", std::numbers::pi / 2},
                                               {"qop", -0.5},   {"var_theta", 4},  {"cov_d0qop", 0.5},
                                               {"cov_d0z0", 0}, {"cov_qopd0", 0.5}};
  for (const auto& [name, value] : expected) CHECK(table.get<double>(table.column(name)) == Approx(value));
}

}  // namespace trellis::test::acts_files

#include <catch2/catch.hpp>
#include <convert/convert.hpp>
#include <support/command.hpp>

namespace trellis {
namespace {

using Catch::Contains;

// A tilted pixel module whose normal points inward, two strip modules of different pitch (one with a stereo angle),
// and a module of the nearest pixel disk at -z.
constexpr std::string_view modules = R"(volume_id,layer_id,module_id,rot_xu,rot_xw,rot_yu,rot_yw,rot_zu,pitch_u,pitch_v
8,2,1,-0.1395,-0.9902,0.9902,-0.1395,0,0.05,0.05625
13,4,1,-1,0,0,1,0,0.08,1.2
13,4,2,-0.9992,0,0,1,0.04,0.04,1.2
7,14,5,0.6,0,0.8,0,0,0.05,0.05625
)";
constexpr std::string_view hits = R"(hit_id,x,y,z,volume_id,layer_id,module_id
3,32,1,10,8,2,1
7,0,360,50,13,4,1
8,5,360,90,13,4,2
9,80,-60,-598,7,14,5
)";
constexpr std::string_view truth =
    "hit_id,particle_id\n9,0\n8,9007199254740995\n7,9007199254740993\n3,9007199254740993\n";
constexpr std::string_view particles = R"(particle_id,vx,vy,vz,px,py,pz,q
9007199254740995,19,0,7,1,0,0,-1
9007199254740993,0.01,0,5,1,0,0,1
)";

void write_event(const test::Scratch& folder, const std::string& event = "event000000007") {
  folder.write("detectors.csv", modules);
  folder.write(event + "-hits.csv", hits);
  folder.write(event + "-truth.csv", truth);
  folder.write(event + "-particles.csv", particles);
}

TEST_CASE("A TrackML event keeps its modules and its truth", "[convert]") {
  const test::Scratch folder;
  write_event(folder);
  REQUIRE(std::system(("gzip '" + (folder / "event000000007-hits.csv").string() + "'").c_str()) == 0);
  const test::Outcome outcome = test::run_trellis(folder, "convert trackml . -o sample");
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.errors, Contains("marked dead: 1, 2, 3, 4, 6,"));

  const LabelledSample sample = io::read_labelled_sample(folder / "sample");
  const std::vector<Layer>& layers = sample.geometry.layers;
  REQUIRE(layers.size() == 48);
  REQUIRE(sample.hits.size() == 4);
  CHECK(layers[sample.hits[3].layer].position == -600);
  CHECK(sample.hits[0].alpha == Approx(0.14).margin(1e-4));
  CHECK(sample.hits[3].alpha == Approx(std::atan2(0.8, 0.6)));
  CHECK(sample.hits[2].stereo == Approx(0.04).margin(1e-4));
  CHECK(layers[5].sigma_u == Approx(0.08 / std::sqrt(12)));
  CHECK(sample.hits[1].sigma_u == 0);
  CHECK(sample.hits[2].sigma_u == Approx(0.04 / std::sqrt(12)));
  CHECK(layers[0].dead.empty());
  CHECK(layers[1].dead.at(0).z_max == layers[1].z_max);

  CHECK(sample.truth == std::vector<std::uint64_t>{9007199254740993, 9007199254740993, 9007199254740995, 0});
  CHECK(sample.particles.at(0).primary);
  CHECK_FALSE(sample.particles.at(1).primary);
  REQUIRE(sample.vertices.size() == 1);
  CHECK(sample.vertices[0].z == 5);
  CHECK(sample.vertices[0].charged == 1);
}

TEST_CASE("Hits alone convert too, with a note of what is missing", "[convert]") {
  const test::Scratch folder;
  const Conversion conversion = convert_trackml(folder.write("events/event1-hits.csv", hits));
  CHECK_FALSE(conversion.has_truth);
  CHECK(conversion.sample.hits.at(0).alpha == Approx(std::atan2(1, 32)));
  CHECK_THAT(conversion.notes.front(), Contains("detectors.csv"));
  CHECK_THAT(conversion.notes.back(), Contains("no truth"));
}

TEST_CASE("The fitted field is named, and can be replaced", "[convert]") {
  const test::Scratch folder;
  write_event(folder);
  const Conversion fitted = convert_trackml(folder.path()), uniform = convert_trackml(folder.path(), 1.5F);
  CHECK_FALSE(fitted.sample.geometry.field_map.tesla.empty());
  CHECK_THAT(fitted.notes.front(), Contains("--bz"));
  CHECK(uniform.sample.geometry.field_map.tesla.empty());
  CHECK(uniform.sample.geometry.bz == 1.5F);
}

TEST_CASE("A bad event is named, and leaves no sample", "[convert]") {
  const auto [from, to, cause] = GENERATE(table<std::string, std::string, std::string>(
      {{"13,4,1", "13,10,1", "hits.csv:3: the TrackML detector has no layer 10 in volume 13"},
       {"0,360,50", "0,36,5", "hits.csv:3: a hit at r = 36.0 mm"},
       {"13,4,2", "13,4,9", "hits.csv:4: module 9"},
       {"\n7,", "\n70,", "no row for hit 70"},
       {"volume_id", "volume", "volume_id"}}));
  const test::Scratch folder;
  write_event(folder);
  folder.write("event000000007-hits.csv", test::replaced(std::string{hits}, from, to));
  const test::Outcome outcome = test::run_trellis(folder, "convert trackml . -o sample");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.errors, Contains(cause));
  CHECK_FALSE(exists(folder / "sample"));
}

TEST_CASE("Of several events, one must be named", "[convert]") {
  const test::Scratch folder;
  write_event(folder, "event1");
  write_event(folder, "event2");
  CHECK_THROWS_WITH(convert_trackml(folder.path()), Contains("name one of them"));
  CHECK(convert_trackml(folder / "event2-hits.csv").has_truth);
}

}  // namespace
}  // namespace trellis

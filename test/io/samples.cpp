#include <algorithm>
#include <catch2/catch.hpp>
#include <cstring>
#include <io/built_in_detectors.hpp>
#include <io/condition_files.hpp>
#include <io/detector_file.hpp>
#include <io/sample.hpp>
#include <random>
#include <support/files.hpp>

namespace trellis::test::samples {

using Catch::Contains;

std::string stored_detector() { return contents(stored("sample/detector.json")); }
Geometry parse_detector(const std::string& text) { return io::read_detector(Scratch{}.write("d.json", text)); }

std::vector<Hit> parse_hits(const std::string& text, const std::string& name = "hits.csv") {
  const Scratch folder;
  folder.write("detector.json", stored_detector());
  folder.write(name, text);
  return io::read_sample(folder.path()).hits;
}

void check_stored_hits(std::vector<Hit> hits) {
  const auto fields = [](const Hit& hit) {
    return std::tuple{hit.id, hit.frame, hit.layer,  hit.x,       hit.y,
                      hit.z,  hit.alpha, hit.stereo, hit.sigma_u, hit.sigma_v};
  };
  REQUIRE(hits.size() == 3);
  std::ranges::sort(hits, {}, &Hit::id);
  CHECK(fields(hits[0]) == fields({7, -2, 0, 22.3362F, 10.122F, -56.2653F, -0.0182F, 0.04F, 0.01F, 0.5F}));
  CHECK(fields(hits[1]) == fields({9007199254740993, 3, 1, 60.5F, -70.25F, 320, 0, 0, 0.02F, 3.5F}));
  CHECK(fields(hits[2]) == fields({~std::uint64_t{0}, 400000000000001, 0, 0.0775F, -22.1533F, -25.1148F, -1.589F}));
}

TEST_CASE("Version 1 of detector.json is read") {
  const Geometry geometry = parse_detector(stored_detector());
  CHECK(std::tuple{geometry.name, geometry.bz} == std::tuple{"stored", 0.5F});
  const Beam& beam = geometry.beam;
  CHECK(std::tuple{beam.x, beam.y, beam.sigma_xy, beam.sigma_z} == std::tuple{0.25F, -0.5F, 0.03F, 50});
  const Passive& pipe = geometry.passives.at(0);
  CHECK(std::tuple{pipe.radius, pipe.x_over_x0, pipe.g_per_cm2} == std::tuple{18, 0.002F, 0.15F});
  const Layer& inner = geometry.layers.at(0);
  CHECK(std::tuple{inner.position, inner.r_min, inner.r_max, inner.z_min} == std::tuple{23, 22, 26, -135});
  CHECK(std::tuple{inner.sigma_u, inner.sigma_v, inner.alignment_error} == std::tuple{0.005F, 0.006F, 0.002F});
  CHECK(std::tuple{inner.frame_length, inner.frame_offset, inner.time_error} == std::tuple{2470, 100, 30});
  CHECK(inner.dead.at(0).phi_max == 1.5F);
  const Layer& flat = geometry.layers.at(1);
  CHECK(std::tuple{flat.kind, flat.z_min, flat.z_max, flat.g_per_cm2} == std::tuple{LayerKind::disk, 320, 320, 0});
}

TEST_CASE("A detector reads the same however it was typed") {
  const auto [from, to] = GENERATE(table<std::string, std::string>({
      {"{", "\xEF\xBB\xBF// a remark\r\n{"},
      {"\"bz\": 0.5", "\"Bz \": \"0.5\""},
      {"\"barrel\"", "\"Barrel\""},
      {"\"format_version\": 1,", ""},
      {"\"format_version\": 1", "\"format_version\": 1.0"},
      {"\"z\": 320", "\"z\": 3.2e2, \"dead\": null"},
  }));
  CHECK(io::format_detector(parse_detector(replaced(stored_detector(), from, to))) ==
        io::format_detector(parse_detector(stored_detector())));
}

TEST_CASE("A fault in a detector is named with its line") {
  const auto [from, to, message] = GENERATE(table<std::string, std::string, std::string>({
      {"\"bz\": 0.5,", "", "d.json:1: detector: missing key 'bz'"},
      {"\"sigma_u\": 0.015,", "", "d.json:12: layer 1: missing key 'sigma_u'"},
      {"0.006", "\"fine\"", "d.json:9: layer 0: sigma_v 'fine' is not a number"},
      {"0.006", "1e60", "d.json:9: layer 0: sigma_v '1e+60' is out of range"},
      {"0.006", "0,006", "d.json:9: not JSON"},
      {"time_error_ns", "time_eror_ns", "d.json:10: layer 0: unknown key 'time_eror_ns'; did you mean 'time_error_ns'"},
      {"\"bz\": 0.5", "\"bz\": 0.5, \"BZ\": 2", "d.json:4: key 'bz' is given twice"},
      {"\"disk\"", "\"cone\"", "d.json:12: layer 1: kind 'cone'"},
      {"\"format_version\": 1", "\"format_version\": 2", "d.json:2: detector: format_version is 2"},
      {"\"layers\": [", "\"layers\": [3, ", "d.json:7: detector: 'layers' must be a list of objects"},
      {"\"r_max\": 26", "\"r_max\": 2", "layer 0: radius 23 lies beyond r_max 2; change both, or leave out r_max"},
      {"2470", "1e30", "d.json:10: layer 0: the limit is 1e+16 ns for rof_length_ns"},
      {"0.5", std::string(100000, '['), "d.json:4: nested deeper than the limit"},
  }));
  CHECK_THROWS_WITH(parse_detector(replaced(stored_detector(), from, to)), Contains(message));
}

TEST_CASE("A detector with a layer too many is refused by name") {
  Geometry geometry = parse_detector(stored_detector());
  geometry.layers.resize(max_layers + 1, geometry.layers.back());
  CHECK_THROWS_WITH(parse_detector(io::format_detector(geometry)), Contains("'stored' has 65 layers"));
}

TEST_CASE("Every built-in detector, and any name, survives being written") {
  for (Geometry geometry : io::built_in_detectors()) {
    CHECK(io::load_detector(geometry.name).layers.size() == geometry.layers.size());
    geometry.name = "\"<b>\\\n";
    const Geometry read = parse_detector(io::format_detector(geometry));
    CHECK(read.name == geometry.name);
    CHECK(read.layers.back().x_over_x0 == geometry.layers.back().x_over_x0);
    CHECK(io::format_detector(read) == io::format_detector(geometry));
  }
}

TEST_CASE("Maps are read in any order of rows, and written with their detector") {
  const Scratch folder, copy;
  const auto with_maps = [&](const std::string& field) {
    folder.write("b.csv", field);
    folder.write("m.csv", "r,z,x0_per_mm,g_per_cm3\n15,-1,3,0\n5,1,2,7\n5,-1,1,0\n15,1,4,0\n");
    const std::string keys = R"("field_map": "b.csv", "material_map": "m.csv", "bz")";
    io::write_detector(copy / "d.json",
                       io::read_detector(folder.write("d.json", replaced(stored_detector(), "\"bz\"", keys))));
    return io::read_detector(copy / "d.json");
  };
  const std::string rows = "r,z,br,bz\n100,50,0.25,4\n0,-50,0,1\n100,-50,0,3\n";
  const Geometry geometry = with_maps(rows + "0,50,0,2\n");
  const FieldMap& field = geometry.field_map;
  CHECK(std::tuple{field.cylindrical, field.axes[0].high, field.axes[2].low} == std::tuple{true, 100, -50});
  CHECK(field.tesla == decltype(field.tesla){{0, 0, 1}, {0, 0, 2}, {0, 0, 3}, {0.25F, 0, 4}});
  const MaterialMap& material = geometry.material_map;
  CHECK(std::tuple{material.r.low, material.r.high, material.z.low} == std::tuple{0, 20, -2});
  CHECK(std::tuple{material.cells.at(1).x0_per_mm, material.cells.at(1).g_per_cm3} == std::tuple{2, 7});

  const FieldMap box = with_maps(
                           "x,y,z,bx,by,bz\n0,0,0,0,0,0\n1,0,0,0,0,0\n0,2,0,5,6,7\n1,2,0,0,0,0\n"
                           "0,0,3,0,0,0\n1,0,3,0,0,0\n0,2,3,0,0,0\n1,2,3,0,0,0\n")
                           .field_map;
  CHECK(std::tuple{box.cylindrical, box.axes[1].high, box.tesla.at(2)[1]} == std::tuple{false, 2, 6});

  CHECK_THROWS_WITH(with_maps(rows), Contains("b.csv: has 3 rows for a grid of 4 points"));
  CHECK_THROWS_WITH(with_maps(rows + "0,-50,0,2\n"), Contains("b.csv:5: the point is also on line 3"));
  CHECK_THROWS_WITH(with_maps(rows + "30,50,0,2\n"), Contains("r are not evenly spaced"));
}

TEST_CASE("Version 1 of each form of hits is read, and written again exactly") {
  const Sample sample = io::read_sample(stored(GENERATE("sample", "packed")));
  check_stored_hits(sample.hits);

  const Scratch folder;
  const auto format = GENERATE(io::HitsFormat::csv, io::HitsFormat::gzipped_csv, io::HitsFormat::binary);
  io::write_sample_files(folder.path(), sample.geometry, sample.hits, format);
  const std::vector<Hit> hits = io::read_sample(folder.path()).hits;
  check_stored_hits(hits);
  if (format == io::HitsFormat::binary) CHECK(std::ranges::is_sorted(hits, {}, &Hit::frame));
}

TEST_CASE("Without rof and alpha there is one frame, and sensors face the axis") {
  const std::vector<Hit> hits = parse_hits("hit_id,layer,x,y,z,sigma_v\n1,0,0,23,5,\n2,1,0,60,320,2\n");
  CHECK(hits.at(0).alpha == Approx(1.5707963));
  CHECK(std::tuple{hits.at(0).frame, hits.at(0).sigma_v} == std::tuple{0, 0});
  CHECK(std::tuple{hits.at(1).alpha, hits.at(1).sigma_v} == std::tuple{0, 2});
}

TEST_CASE("A hit that cannot belong to the detector is named with its line") {
  const auto [row, message] = GENERATE(table<std::string, std::string>({
      {"5,0,0,23,0,0,0", "hit_id 5 is repeated; it is also on line 2"},
      {"9,2,0,23,0,0,0", "unknown layer 2; the detector has layers 0 to 1"},
      {"9,-1,0,23,0,0,0", "unknown layer -1"},
      {"9,0,0,NaN,0,0,0", "x 'NaN' is not a finite number"},
      {"9,0,0,2.3,0,0,0", "hit 9 at r = 2.3, z = 0 is far off its layer 0"},
      {"9,1,0,60,0,-320,0", "hit 9 at r = 60, z = -320 is far off its layer 1"},
      {"9,0,0,23,0,0,-1", "hit 9 has a negative sigma"},
      {"9,0,9000000000000000000,23,0,0,0", "rof 9000000000000000000 lies beyond the limit"},
  }));
  CHECK_THROWS_WITH(parse_hits("hit_id,layer,rof,x,y,z,sigma_u\n5,0,0,23,0,0,0\n\n6,0,0,0,23,0,0\n" + row),
                    Contains("hits.csv:5: " + message));
}

TEST_CASE("A repeat is found among many ids in any order") {
  std::vector<std::uint64_t> ids{0, ~std::uint64_t{0}};
  for (std::uint64_t id = 2; id < 200'000; ++id) ids.push_back(id + id / 1000);
  std::shuffle(ids.begin(), ids.end() - 5000, std::mt19937{1});
  io::IdSet set;
  for (const std::uint64_t id : ids) set.add(id);
  CHECK(!set.find_repeat());
  for (const std::uint64_t repeat : {std::uint64_t{0}, ~std::uint64_t{0}, ids[7], ids.back()}) {
    io::IdSet more = set;
    more.add(1);
    more.add(repeat);
    CHECK(more.find_repeat() == repeat);
  }
}

TEST_CASE("A damaged binary file is refused") {
  const std::string whole = contents(stored("packed/hits.bin"));
  const auto with = [&](std::size_t offset, auto value) {
    std::string bytes = whole;
    std::memcpy(&bytes[offset], &value, sizeof value);
    return bytes;
  };
  const auto parse = [](const std::string& bytes) { return parse_hits(bytes, "hits.bin"); };
  CHECK_THROWS_WITH(parse(whole.substr(0, 10)), Contains("truncated"));
  CHECK_THROWS_WITH(parse(whole.substr(0, whole.size() - 1)), Contains("truncated"));
  CHECK_THROWS_WITH(parse(with(0, 'X')), Contains("not a binary file of Trellis hits"));
  CHECK_THROWS_WITH(parse(with(8, 2)), Contains("has version 2"));
  CHECK_THROWS_WITH(parse(with(16, (std::uint64_t{1} << 60) + 3)), Contains("damaged"));  // its size wraps around
  CHECK_THROWS_WITH(parse(with(24 + 20, NAN)), Contains("record 0: hit 7 has a number that is not finite"));
  CHECK_THROWS_WITH(parse(with(24 + 48, std::uint64_t{7})), Contains("record 1: hit_id 7 is repeated"));
}

TEST_CASE("Given vertices and triggers keep every nanosecond") {
  const std::vector<TimeRange> times{{1700000000000000001, 1700000000000000003}, {40, 41}};
  CHECK(io::read_triggers(stored("given_vertices.csv")) == times);
  const Vertex vertex = io::read_vertices(stored("given_vertices.csv")).at(0);
  CHECK(std::tuple{vertex.x, vertex.y, vertex.z, vertex.time} == std::tuple{0.25F, -0.5F, 12, times[0]});
  CHECK(vertex.covariance[triangle_index(2, 2)] == 0.25F);

  const Scratch folder;
  CHECK(io::read_vertices(folder.write("v.csv", "x,y,z,t\n0,0,0,-7.5\n")).at(0).time == TimeRange{-8, -7});
  for (const std::string grouped : {"20,000", "20.000"}) {
    CHECK_THROWS_WITH(io::read_triggers(folder.write("t.csv", "t_min;t_max\n0;5\n7;" + grouped)),
                      Contains("t.csv:3: t_max '" + grouped + "' is ambiguous"));
  }
  CHECK(io::read_triggers(folder.write("t.csv", "t_min,t_max\n7.000,20.000\n900.000,1000.000")).at(0).end == 20);
  CHECK_THROWS_WITH(io::read_triggers(folder.write("t.csv", "t_min,t_max\n5,4\n")),
                    Contains("t.csv:2: t_max is before"));
}

}  // namespace trellis::test::samples

#include <fmt/format.h>
#include <algorithm>
#include <convert/acts_event.hpp>
#include <io/limits.hpp>
#include <set>

namespace trellis::acts {
namespace {

constexpr const char* links_name = "measurement-simhit-map";
constexpr const char* wrong_geometry = "the events and the geometry must be of one detector and release";

/// The index of each measurement id.
using MeasurementIndex = std::map<std::uint64_t, std::size_t>;

using PointColumns = std::array<std::optional<io::Column>, 3>;

Point read_point(const io::TableReader& table, const PointColumns& columns) {
  return {table.get(columns[0], 0.F), table.get(columns[1], 0.F), table.get(columns[2], 0.F)};
}

PointColumns global_columns(const io::TableReader& table) {
  if (!table.find_column("global_x")) return {};
  return {table.column("global_x"), table.column("global_y"), table.column("global_z")};
}

std::size_t index_of(const MeasurementIndex& index, const io::TableReader& table, io::Column column) {
  const auto found = index.find(table.get<std::uint64_t>(column));
  if (found == index.end()) table.fail(fmt::format("there is no measurement {}", table.text(column)));
  return found->second;
}

class EventReader {
 public:
  EventReader(const Contents& contents, const Surfaces& surfaces) : contents_{contents}, surfaces_{surfaces} {}

  Event read(const convert::EventFiles& files) && {
    if (contents_.measurements) {
      read_measurements(files.table("measurements"));
      if (contents_.links) link(files.table(links_name), read_crossings(files.table(contents_.crossings)));
      if (contents_.cells) read_cells(files.table("cells"));
    } else {
      event_.measurements = read_crossings(files.table(contents_.crossings));
    }
    for (const std::string& name : contents_.particles) read_particles(files.table(name));
    return std::move(event_);
  }

 private:
  /// Null if its place is not known.
  [[nodiscard]] const Surface* sensor_of(std::uint64_t id, const io::TableReader& table) const {
    if (!contents_.sensors) return nullptr;
    const auto found = surfaces_.find(id);
    if (found == surfaces_.end() || !found->second.sensor)
      table.fail(fmt::format("geometry_id {} is not among the sensors; {}", id, wrong_geometry));
    return found->second.shape == Shape::unknown ? nullptr : &found->second;
  }

  [[nodiscard]] std::vector<Measurement> read_crossings(const std::filesystem::path& file) const {
    io::TableReader table{file, {"geometry_id", "tx", "ty", "tz"}};
    const io::Column surface = table.column("geometry_id");
    const PointColumns place{table.column("tx"), table.column("ty"), table.column("tz")};
    const auto barcodes = contents_.particles.empty() ? std::nullopt : std::optional{BarcodeColumns{table}};
    std::vector<Measurement> crossings;
    while (table.next()) {
      if (crossings.size() == ids_per_event) table.fail(fmt::format("more than the limit of {} hits", ids_per_event));
      const Point point = read_point(table, place);
      const auto id = table.get<std::uint64_t>(surface);
      const Surface* const sensor = sensor_of(id, table);
      crossings.push_back({.hit = {.id = crossings.size(), .x = point[0], .y = point[1], .z = point[2]},
                           .surface = id,
                           .oriented = sensor != nullptr && sensor->shape == Shape::plane,
                           .particle = barcodes ? barcodes->read(table) : Barcode{},
                           .crossing = point});
    }
    return crossings;
  }

  void read_measurements(const std::filesystem::path& file) {
    constexpr float tolerance = 1;  // mm; more than any misalignment
    io::TableReader table{file, {"geometry_id"}};
    const io::Column surface = table.column("geometry_id");
    const std::optional<io::Column> own_id = table.find_column("measurement_id");
    const PointColumns global = global_columns(table);
    const auto pair_of = [&](const std::string& name) -> std::array<std::optional<io::Column>, 2> {
      if (!contents_.sensors && !table.find_column(name + "0")) return {};
      return {table.column(name + "0"), table.column(name + "1")};
    };
    const auto locals = pair_of("local"), variances = pair_of("var_local");
    while (table.next()) {
      const auto id = table.get<std::uint64_t>(own_id, index_.size());
      if (id >= ids_per_event) table.fail(fmt::format("measurement_id must be below the limit of {}", ids_per_event));
      if (!index_.emplace(id, index_.size()).second) table.fail(fmt::format("measurement {} is listed twice", id));
      // local_key is a raw byte, which no editor keeps. A coordinate that was not measured has no variance.
      const Local variance{table.get(variances[0], 0.0), table.get(variances[1], 0.0)};
      if (std::min(variance[0], variance[1]) < 0) table.fail("a variance is negative");
      const bool is_point = std::min(variance[0], variance[1]) > 0;
      const auto [x, y, z] = read_point(table, global);
      const bool has_global = x != 0 || y != 0 || z != 0;

      Measurement& measurement = event_.measurements.emplace_back();
      Hit& hit = measurement.hit;
      measurement.surface = table.get<std::uint64_t>(surface);
      if (const Surface* const sensor = sensor_of(measurement.surface, table)) {
        if (variance == Local{}) table.fail("var_local0 and var_local1 are both 0");
        hit = sensor->hit_at({table.get(locals[0], 0.0), table.get(locals[1], 0.0)}, variance);
        measurement.oriented = true;
        if (const float miss = std::hypot(hit.x - x, hit.y - y, hit.z - z); is_point && has_global && miss > tolerance)
          table.fail(fmt::format("the local and the global position are {:.3g} mm apart; {}", miss, wrong_geometry));
      } else {
        if (!has_global) table.fail("this measurement has no global position, and no known sensor gives it one");
        const auto sigma = [&](int i) { return is_point ? static_cast<float>(std::sqrt(variance[i])) : 0; };
        hit = {.x = x, .y = y, .z = z, .sigma_u = sigma(0), .sigma_v = sigma(1)};
      }
      hit.id = id;
    }
  }

  /// A measurement of several crossings takes the first.
  void link(const std::filesystem::path& file, const std::vector<Measurement>& crossings) {
    io::TableReader table{file, {"measurement_id", "hit_id"}};
    const io::Column measurement_id = table.column("measurement_id"), hit_id = table.column("hit_id");
    while (table.next()) {
      Measurement& measurement = event_.measurements[index_of(index_, table, measurement_id)];
      const auto row = table.get<std::uint64_t>(hit_id);
      if (row >= crossings.size() || crossings[row].surface != measurement.surface)
        table.fail(fmt::format("hit {} is not on the measurement's sensor; hit_id counts the rows of the hits", row));
      if (measurement.crossing) continue;
      measurement.particle = crossings[row].particle;
      measurement.crossing = crossings[row].crossing;
    }
  }

  void read_cells(const std::filesystem::path& file) {
    io::TableReader table{file, {"channel0", "channel1"}};
    const io::Column owner = table.column(table.find_column("hit_id") ? "hit_id" : "measurement_id");
    const io::Column column = table.column("channel0"), row = table.column("channel1");
    const std::optional<io::Column> value = table.find_column("value");
    while (table.next()) {
      const Cell cell{
          index_of(index_, table, owner), {table.get<int>(column), table.get<int>(row)}, table.get(value, 0.F)};
      if (std::ranges::min(cell.channel) < 0 || std::ranges::max(cell.channel) >= max_pixels_along)
        table.fail(fmt::format("a channel must be from 0 to {}", max_pixels_along - 1));
      if (event_.cells.size() == io::limits::hits)
        table.fail(fmt::format("more than the limit of {} cells", io::limits::hits));
      event_.cells.push_back(cell);
    }
  }

  /// Adds those that no earlier table had.
  void read_particles(const std::filesystem::path& file) {
    io::TableReader table{file, {"vx", "vy", "vz", "px", "py", "pz", "q"}};
    const BarcodeColumns barcodes{table};
    event_.has_packed_barcodes = barcodes.are_packed();
    std::set<Barcode> seen;
    while (table.next()) {
      const Barcode barcode = barcodes.read(table);
      if (!seen.insert(barcode).second) table.fail("this particle is listed twice");
      if (barcode == Barcode{}) table.fail("a particle's id cannot be 0, which stands for noise");
      if (barcode[primary_vertex] >= ids_per_event)
        table.fail(fmt::format("particle_id_pv must be below the limit of {}", ids_per_event));
      event_.particles.emplace(barcode, convert::read_particle(table));
    }
  }

  const Contents& contents_;
  const Surfaces& surfaces_;
  Event event_;
  MeasurementIndex index_;
};

}  // namespace

Contents find_contents(const convert::EventFiles& first, const Surfaces& surfaces, std::vector<std::string>& notes) {
  Contents contents;
  contents.sensors = std::ranges::any_of(
      surfaces, [](const auto& entry) { return entry.second.sensor && entry.second.shape != Shape::unknown; });
  if (!contents.sensors)
    notes.emplace_back("no detectors.csv gives the sensors, so the layers enclose the hits, which face the axis");

  for (const char* name : {"simhits", "hits"}) {
    if (first.find(name)) contents.crossings = name;
  }
  if (const auto file = first.find("measurements")) {
    contents.measurements =
        contents.sensors || contents.crossings.empty() || global_columns(io::TableReader{*file, {"geometry_id"}})[0];
    if (!contents.measurements) notes.emplace_back("the measurements are not read: without sensors they have no place");
  }
  contents.links = contents.measurements && !contents.crossings.empty() && first.find(links_name);
  contents.cells = contents.measurements && first.find("cells");

  // The simulation's tables add its secondaries to the generator's particles.
  for (const char* name : {"particles_simulated", "particles_initial", "particles"}) {
    if (first.find(name)) contents.particles.emplace_back(name);
  }
  const char* const lacking = contents.particles.empty()                 ? "particles"
                              : contents.crossings.empty()               ? "hits"
                              : contents.measurements && !contents.links ? links_name
                                                                         : nullptr;
  if (lacking != nullptr) {
    notes.push_back(fmt::format("there is no {}{}.csv, so the sample has no truth", first.prefix, lacking));
    contents.particles.clear();
  }
  return contents;
}

Event read_event(const convert::EventFiles& files, const Contents& contents, const Surfaces& surfaces) {
  return EventReader{contents, surfaces}.read(files);
}

}  // namespace trellis::acts

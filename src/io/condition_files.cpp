#include <fmt/format.h>

#include <cmath>
#include <io/condition_files.hpp>
#include <io/limits.hpp>
#include <io/npy_reader.hpp>
#include <io/table_format.hpp>
#include <io/table_reader.hpp>

namespace trellis::io {
namespace {

constexpr float default_vertex_sigma = 0.01F;  // mm; that of a well-measured vertex
constexpr float largest_vertex_sigma = 1e6F;   // mm; its square must be finite

/// Whole nanoseconds stay exact, which a double would not keep them in a long run. Others are rounded down.
std::int64_t read_time(const auto& table, Column column) {
  const double rounded = table.get_large(column);
  if (std::abs(rounded) > limits::time_ns) {
    table.fail(fmt::format("a time beyond the limit of {:g} ns", limits::time_ns));
  }
  std::int64_t exact = 0;
  return parse_plain(table.text(column), exact) ? exact : static_cast<std::int64_t>(std::floor(rounded));
}

/// The time of a row: from t_min to t_max, or the instant t.
class TimeColumns {
 public:
  explicit TimeColumns(const auto& table)
      : begin_{table.column(is_instant(table) ? "t" : "t_min")},
        end_{table.column(is_instant(table) ? "t" : "t_max")} {}

  [[nodiscard]] TimeRange read(const auto& table) const {
    const TimeRange time{read_time(table, begin_), read_time(table, end_)};
    if (time.end < time.begin) table.fail("t_max is before t_min");
    return {time.begin, std::max(time.end, time.begin + 1)};  // an empty range would overlap too little
  }

 private:
  static bool is_instant(const auto& table) { return table.find_column("t") && !table.find_column("t_min"); }

  Column begin_, end_;
};

template <class Reader>
std::vector<Vertex> read_vertices_with(const std::filesystem::path& file) {
  Reader table{file, {"x", "y", "z"}};
  const TimeColumns time{table};
  const Column x = table.column("x"), y = table.column("y"), z = table.column("z");
  const std::array sigmas{table.find_column("sigma_x"), table.find_column("sigma_y"), table.find_column("sigma_z")};
  std::vector<Vertex> vertices;
  while (table.next()) {
    Vertex& vertex = vertices.emplace_back();
    vertex.x = table.template get<float>(x);
    vertex.y = table.template get<float>(y);
    vertex.z = table.template get<float>(z);
    vertex.time = time.read(table);
    for (int axis = 0; axis < std::ssize(sigmas); ++axis) {
      const float sigma = table.get(sigmas[axis], default_vertex_sigma);
      if (sigma < 0 || sigma > largest_vertex_sigma) table.fail("a sigma is negative or out of range");
      vertex.covariance[triangle_index(axis, axis)] = sigma * sigma;
    }
  }
  return vertices;
}

}  // namespace

std::vector<TimeRange> read_triggers(const std::filesystem::path& file) {
  TableReader table{file, {"t_min", "t_max"}};
  const TimeColumns time{table};
  std::vector<TimeRange> triggers;
  while (table.next()) triggers.push_back(time.read(table));
  return triggers;
}

std::vector<Vertex> read_vertices(const std::filesystem::path& file) {
  return is_npy(file) ? read_vertices_with<NpyReader>(file) : read_vertices_with<TableReader>(file);
}

std::filesystem::path locate(const std::string& name, const std::filesystem::path& sample) {
  return exists(sample / name) ? sample / name : std::filesystem::path{name};
}

StoredConditions::StoredConditions(const InputSettings& settings, const std::filesystem::path& sample) {
  if (!settings.triggers.empty()) triggers_ = read_triggers(locate(settings.triggers, sample));
  if (!settings.peripheral_triggers.empty()) {
    peripheral_triggers_ = read_triggers(locate(settings.peripheral_triggers, sample));
  }
  if (!settings.vertices.empty()) vertices_ = read_vertices(locate(settings.vertices, sample));
}

}  // namespace trellis::io

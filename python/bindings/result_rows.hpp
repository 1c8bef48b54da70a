#pragma once

#include <io/result_columns.hpp>

#include "tables.hpp"

/// The tables of a result, with the columns of its files.
namespace trellis::python {

/// But for the hit ids; the quality is its index. `blank` is any row.
py::dict result_table(const auto& blank, py::ssize_t rows, const auto& row_at) {
  py::dict table;
  std::vector<void*> columns;
  blank.describe([&]<class Value>(const char* name, const Value& /*value*/) {
    if constexpr (std::is_scalar_v<Value>) {
      Column<Value> column(rows);
      columns.push_back(column.mutable_data());
      table[name] = column;
    }
  });
  for (py::ssize_t row = 0; row < rows; ++row) {
    auto column = columns.begin();
    row_at(row).describe([&]<class Value>(const char* /*name*/, const Value& value) {
      if constexpr (std::is_scalar_v<Value>) static_cast<Value*>(*column++)[row] = value;
    });
  }
  return table;
}

inline py::dict track_table(const std::vector<Track>& tracks, bool covariances) {
  const auto row_of = [&](const Track& track, std::int64_t id) {
    return io::TrackRow{.track = track, .id = id, .vertex_id = track.vertex, .has_covariances = covariances};
  };
  const py::dict table =
      result_table(row_of({}, 0), std::ssize(tracks), [&](py::ssize_t row) { return row_of(tracks[row], row); });
  table["vertex_id"] = Column<std::int32_t>{py::object{table["vertex_id"]}};  // only a stream needs more
  return table;
}

inline py::dict vertex_table(const std::vector<Vertex>& vertices) {
  return result_table(io::VertexRow{.vertex = {}}, std::ssize(vertices), [&](py::ssize_t row) {
    return io::VertexRow{vertices[row], row};
  });
}

inline py::dict v0_table(const std::vector<V0>& v0s) {
  return result_table(io::V0Row{.v0 = {}}, std::ssize(v0s), [&](py::ssize_t row) { return io::V0Row{v0s[row], row}; });
}

}  // namespace trellis::python

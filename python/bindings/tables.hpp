#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <algorithm>
#include <functional>
#include <io/sample_truth.hpp>
#include <score/reconstruction.hpp>
#include <span>
#include <tracking/settings.hpp>
#include <utility>

/// Vectors of structs to and from tables: dicts of NumPy arrays, with the column names of the files.
namespace trellis::python {

namespace py = pybind11;

void bind_acts(py::module_& module);
void bind_analysis(py::module_& module);
void bind_calibration(py::module_& module);
void bind_parameters(py::module_& module);
void bind_pixels(py::module_& module);
void bind_samples(py::module_& module);
void bind_tracker(py::module_& module);

/// Kokkos runs from the first call until the process ends. It refuses an impossible number of threads.
void start_kokkos_once(int threads);

template <class Value>
using Column = py::array_t<Value, py::array::c_style | py::array::forcecast>;

template <class Rows, class Get = std::identity>
py::array column_of(const Rows& rows, Get get = {}) {
  Column<std::remove_cvref_t<std::invoke_result_t<Get, const typename Rows::value_type&>>> column(std::ssize(rows));
  std::ranges::transform(rows, column.mutable_data(), get);
  return column;
}

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release released;
  return work();
}

/// Each `describe_columns` calls `visit(name, member)`.
void describe_columns(const Hit* /*row*/, auto visit) {
  visit("hit_id", &Hit::id), visit("layer", &Hit::layer), visit("rof", &Hit::frame);
  visit("x", &Hit::x), visit("y", &Hit::y), visit("z", &Hit::z);
  visit("alpha", &Hit::alpha), visit("stereo", &Hit::stereo);
  visit("sigma_u", &Hit::sigma_u), visit("sigma_v", &Hit::sigma_v);
}

void describe_columns(const TrueParticle* /*row*/, auto visit) {
  using Row = TrueParticle;
  visit("particle_id", &Row::id), visit("vertex_id", &Row::vertex_id);
  visit("pdg", &Row::pdg), visit("q", &Row::charge), visit("primary", &Row::primary);
  visit("vx", &Row::x), visit("vy", &Row::y), visit("vz", &Row::z);
  visit("px", &Row::px), visit("py", &Row::py), visit("pz", &Row::pz);
}

void describe_columns(const TrueVertex* /*row*/, auto visit) {
  using Row = TrueVertex;
  visit("vertex_id", &Row::id), visit("x", &Row::x), visit("y", &Row::y), visit("z", &Row::z);
  visit("t", &Row::t), visit("n_charged", &Row::charged);
}

void describe_columns(const FoundTrack* /*row*/, auto visit) {
  using Row = FoundTrack;
  visit("track_id", &Row::id), visit("q", &Row::q), visit("pt", &Row::pt), visit("eta", &Row::eta);
  visit("phi", &Row::phi), visit("d0", &Row::d0), visit("z0", &Row::z0);
  visit("sigma_d0", &Row::sigma_d0), visit("sigma_z0", &Row::sigma_z0), visit("sigma_qopt", &Row::sigma_qopt);
  visit("chi2", &Row::chi2), visit("ndf", &Row::ndf);
}

void describe_columns(const FoundVertex* /*row*/, auto visit) {
  using Row = FoundVertex;
  visit("x", &Row::x), visit("y", &Row::y), visit("z", &Row::z);
  visit("t_min", &Row::t_min), visit("t_max", &Row::t_max);
}

template <class Row>
py::dict to_table(const std::vector<Row>& rows) {
  py::dict table;
  describe_columns(rows.data(), [&](const char* name, auto member) { table[name] = column_of(rows, member); });
  return table;
}

/// A column that the table lacks keeps its default; the Python side has refused tables without a required one.
template <class Row>
std::vector<Row> from_table(const py::dict& table) {
  const std::size_t count = table.empty() ? 0 : py::len(table.begin()->second);
  std::vector<Row> rows;
  std::vector<std::function<void(std::size_t)>> fillers;  // each fills its member, from a row to the last so far
  describe_columns(rows.data(), [&]<class Value>(const char* name, Value Row::*member) {
    if (!table.contains(name)) return;
    const Column<Value> column{py::object{table[name]}};
    if (column.ndim() != 1 || std::cmp_not_equal(column.size(), count)) {
      throw py::value_error{std::string{"column '"} + name + "' differs in shape from the others"};
    }
    fillers.emplace_back([&rows, column, member](std::size_t first) {
      const Value* value = column.data() + first;
      for (Row& row : std::span{rows}.subspan(first)) row.*member = *value++;
    });
  });
  constexpr std::size_t block_rows = 512;  // stay in cache for all columns
  rows.reserve(count);
  for (std::size_t first = 0; first < count; first += block_rows) {
    rows.resize(std::min(first + block_rows, count));
    for (const auto& fill : fillers) fill(first);
  }
  return rows;
}

/// Gives sensors without an alpha their default, and refuses what the command refuses in a file.
std::vector<Hit> hits_from_table(const py::dict& table, const Geometry& geometry);
/// The part of that which concerns modules: their ids, and local coordinates.
void put_on_modules(const py::dict& table, const Geometry& geometry, std::vector<Hit>& hits);
/// With the columns for modules, if its hits name any.
py::dict hit_table(const std::vector<Hit>& hits, const Geometry& geometry);

/// Refuses what the command refuses in a file.
std::vector<Digit> digits_from_table(const py::dict& table, const Geometry& geometry);
py::dict digit_table(const std::vector<Digit>& digits, const Geometry& geometry);

/// The columns of residuals.csv, but for the module.
py::dict residual_table(const Geometry& geometry, const FitSettings& settings, std::span<const Hit> hits,
                        const Result& result);

}  // namespace trellis::python

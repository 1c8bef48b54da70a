#include <limits>
#include <tracking/parameters.hpp>

#include "tables.hpp"

/// The conversions of tracking/parameters.hpp, on rows of numbers: parameters first, then their covariance.
namespace trellis::python {
namespace {

constexpr int state_parameters = 6, state_numbers = state_parameters + 15;

template <std::size_t Parameters, std::size_t Elements>
auto row_of(const std::array<float, Parameters>& parameters, const std::array<float, Elements>& covariance) {
  std::array<float, Parameters + Elements> row{};
  std::ranges::copy(covariance, std::ranges::copy(parameters, row.begin()).out);
  return row;
}

/// Each input row is a TrackState and one more number. `convert(state, number)` gives an optional row; none is NaN.
template <class Convert>
py::array convert_rows(const Column<float>& input, Convert convert) {
  if (input.ndim() != 2 || input.shape(1) != state_numbers + 1) throw py::value_error{"states have the wrong shape"};
  using Row = typename std::invoke_result_t<Convert, TrackState, float>::value_type;
  Row missing{};
  missing.fill(std::numeric_limits<float>::quiet_NaN());
  Column<float> output{{input.shape(0), std::ssize(missing)}};
  for (py::ssize_t index = 0; index < input.shape(0); ++index) {
    const float* numbers = input.data(index);
    TrackState state{numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]};
    std::copy(numbers + state_parameters, numbers + state_numbers, state.covariance.begin());
    std::ranges::copy(convert(state, numbers[state_numbers]).value_or(missing), output.mutable_data(index));
  }
  return output;
}

py::array local_rows(const Column<float>& states, float bz) {
  return convert_rows(states, [&](const TrackState& state, float alpha) {
    const auto p = to_local(state, alpha, bz);
    return p ? std::optional{row_of(std::array{p->alpha, p->x, p->y, p->z, p->sin_phi, p->tan_lambda, p->q_over_pt},
                                    p->covariance)}
             : std::nullopt;
  });
}

py::array perigee_rows(const Column<float>& states, float bz) {
  return convert_rows(states, [&](const TrackState& state, float d0) {
    const auto p = to_perigee(state, state.x + d0 * std::sin(state.phi), state.y - d0 * std::cos(state.phi), bz);
    return p ? std::optional{row_of(std::array{p->d0, p->z0, p->phi, p->theta, p->q_over_p}, p->covariance)}
             : std::nullopt;
  });
}

py::array cartesian_rows(const Column<float>& states) {
  return convert_rows(states, [](const TrackState& state, float /*unused*/) {
    const CartesianParameters p = to_cartesian(state);
    return std::optional{row_of(std::array{p.x, p.y, p.z, p.px, p.py, p.pz}, p.covariance)};
  });
}

}  // namespace

void bind_parameters(py::module_& module) {
  module.def("to_local", &local_rows);
  module.def("to_perigee", &perigee_rows);
  module.def("to_cartesian", &cartesian_rows);
}

}  // namespace trellis::python

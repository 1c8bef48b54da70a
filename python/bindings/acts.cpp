#include <convert/convert.hpp>

#include "tables.hpp"

namespace trellis::python {
namespace {

/// Geometry, hits, particles, vertices, digits and notes. The tables also have ACTS's ids.
py::tuple converted_tables(const Conversion& conversion) {
  const LabelledSample& sample = conversion.sample;
  const py::dict hits = hit_table(sample.hits, sample.geometry);
  hits["event"] = column_of(sample.hits, [&](const Hit& hit) { return conversion.events[hit.frame]; });
  hits["measurement_id"] = column_of(sample.hits, [](const Hit& hit) { return hit.id % acts::ids_per_event; });
  std::optional<py::dict> particles, vertices, digits;
  if (conversion.has_truth) {
    hits["particle_id"] = column_of(sample.truth);
    vertices = to_table(sample.vertices);
    const py::dict& table = particles.emplace(to_table(sample.particles));
    table["event"] = column_of(sample.particles, [&](const TrueParticle& particle) {
      return conversion.events[particle.vertex_id / acts::ids_per_event];
    });
    for (std::size_t part = 0; part < acts::barcode_names.size(); ++part) {
      table[acts::barcode_names[part]] = column_of(
          sample.particles, [&](const TrueParticle& particle) { return conversion.barcodes.at(particle.id)[part]; });
    }
  }
  if (sample.digits) digits = digit_table(*sample.digits, sample.geometry);
  return py::make_tuple(sample.geometry, hits, particles, vertices, digits, conversion.notes);
}

}  // namespace

void bind_acts(py::module_& module) {
  module.def("convert_acts", [](const std::filesystem::path& path, std::optional<float> bz,
                                std::optional<float> x_over_x0, std::optional<float> resolution,
                                const std::vector<std::filesystem::path>& geometry, const std::vector<int>& volumes,
                                std::uint64_t skip, std::optional<std::uint64_t> events, bool cells) {
    const ActsOptions options{bz,     x_over_x0, resolution.value_or(ActsOptions{}.resolution), geometry, volumes, skip,
                              events, cells};
    return converted_tables(without_gil([&] { return convert_acts(path, options); }));
  });
}

}  // namespace trellis::python

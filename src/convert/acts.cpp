#include <convert/event.hpp>
#include <geometry/trackml.hpp>

namespace trellis {

Conversion convert_acts(const std::filesystem::path& path) {
  constexpr unsigned volume_shift = 56, layer_shift = 36, layer_bits = 0xfff;  // of a geometry id
  const convert::EventFiles files{path};
  const convert::LayerNumbering numbering;
  Conversion conversion{{numbering.geometry()}};
  LabelledSample& sample = conversion.sample;
  // The kinks of its muons show that ACTS has more material in the pixels than the challenge had.
  constexpr float pixel_x_over_x0 = 0.018F;
  for (int i = 0; i < Trackml::topology.layers(); ++i) {
    if (has_layer(Trackml::topology.seeding, i)) sample.geometry.layers[i].x_over_x0 = pixel_x_over_x0;
  }

  io::TableReader table{files.hits(), {"particle_id", "geometry_id", "tx", "ty", "tz"}};
  const auto number = [&](const char* name) { return table.get<float>(table.column(name)); };
  while (table.next()) {
    Hit hit{.id = sample.hits.size(), .x = number("tx"), .y = number("ty"), .z = number("tz")};
    const auto surface = table.get<std::uint64_t>(table.column("geometry_id"));
    numbering.place(hit, static_cast<int>(surface >> volume_shift),
                    static_cast<int>((surface >> layer_shift) & layer_bits), table);
    sample.hits.push_back(hit);
    sample.truth.push_back(table.get<std::uint64_t>(table.column("particle_id")));
  }
  convert::mark_absent_layers(conversion);

  for (const char* name : {"particles", "particles_simulated", "particles_initial"}) {
    if (const auto particles = files.find(name)) {
      convert::read_particles(*particles, sample);
      conversion.has_truth = true;
      return conversion;
    }
  }
  conversion.notes.emplace_back("there is no file of particles, so the sample has no truth");
  return conversion;
}

}  // namespace trellis

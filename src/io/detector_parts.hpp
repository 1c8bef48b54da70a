#pragma once

#include <io/detector_file.hpp>
#include <io/json_object.hpp>
#include <span>

/// The objects within a detector.json.
namespace trellis::io {

Beam read_beam(const JsonObject& object);
/// A layer that says nothing of its place takes it from those of the modules that have its index.
Layer read_layer(JsonObject& object, int index, std::span<const Module> modules);
/// Adds an endless cylinder to the geometry's `passives`, and any other shape to its `passive_surfaces`.
void read_passive(JsonObject& object, Geometry& geometry);

nlohmann::ordered_json format_part(const Beam& beam);
nlohmann::ordered_json format_part(const Layer& layer, Envelope envelope);
nlohmann::ordered_json format_part(const Passive& cylinder);
nlohmann::ordered_json format_part(PassiveSurface surface);

}  // namespace trellis::io

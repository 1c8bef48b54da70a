#include <fmt/format.h>
#include <convert/acts_surfaces.hpp>
#include <io/input_file.hpp>
#include <io/messages.hpp>
#include <nlohmann/json.hpp>

namespace trellis::acts {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_json_bytes = 256 << 20;  // six times the map of a tracker of 19,000 sensors

std::string read_large_document(const std::filesystem::path& path) {
  io::InputFile file{path};
  std::string text;
  std::vector<char> chunk(1 << 16);
  while (const std::size_t bytes = file.read(chunk)) {
    text.append(chunk.data(), bytes);
    if (text.size() > most_json_bytes)
      throw io::InputError{path, fmt::format("is larger than the limit of {} bytes", most_json_bytes)};
  }
  return text;
}

/// Null if there is none.
const Json& member(const Json& object, const char* key) {
  static const Json null;
  return object.contains(key) ? object.at(key) : null;
}

/// Null leaves them as they are.
void read_numbers(const Json& list, std::span<double> numbers) {
  for (std::size_t i = 0; i < numbers.size() && !list.is_null(); ++i) numbers[i] = list.at(i).get<double>();
}

/// Older releases have it as one number, and laid out its lowest bits in another way.
std::uint64_t surface_id(const Json& entry) {
  if (const Json& whole = member(entry.at("value"), "geo_id"); whole.is_number()) return whole.get<std::uint64_t>();
  std::uint64_t id = 0;
  for (const IdField& field : id_fields) {
    if (entry.contains(field.name)) id |= entry.at(field.name).get<std::uint64_t>() << field.shift;
  }
  return id;
}

/// The mean over its bins, of which homogeneous material has one.
std::optional<Slab> mean_material(const Json& rows) {
  constexpr double mm2_per_cm2 = 100;
  Slab sum;
  double bins = 0;
  for (const Json& row : rows) {
    for (const Json& bin : row) {
      ++bins;
      std::array<double, 5> numbers{};  // stay 0 for a vacuum
      read_numbers(member(bin, "material"), numbers);
      const auto [x0, interaction_length, g_per_mol, charge, mol_per_mm3] = numbers;
      if (x0 > 0) sum.add({1 / x0, g_per_mol * mol_per_mm3 * mm2_per_cm2}, bin.at("thickness").get<double>());
    }
  }
  if (bins == 0) return std::nullopt;
  return Slab{sum.x_over_x0 / bins, sum.g_per_cm2 / bins};
}

void add_entry(const Json& entry, Surface& surface) {
  const Json& value = entry.at("value");
  if (const auto slab = mean_material(member(member(value, "material"), "data"))) surface.material = slab;
  surface.sensor = surface.sensor || entry.contains(sensitive_field.name);
  if (surface.shape != Shape::unknown || !value.contains("bounds") || !value.contains("transform")) return;
  read_numbers(member(value.at("transform"), "translation"), surface.origin);
  read_numbers(member(value.at("transform"), "rotation"), surface.rotation);
  const Json& values = member(value.at("bounds"), "values");
  std::array<double, 4> numbers{};
  read_numbers(values, std::span{numbers}.first(std::min(values.size(), numbers.size())));
  surface.set_bounds(value.at("bounds").at("type").get_ref<const std::string&>(), numbers);
}

}  // namespace

bool add_json_surfaces(const std::filesystem::path& file, Surfaces& surfaces) try {
  const Json document = Json::parse(read_large_document(file));
  const Json& entries = member(document.contains("Surfaces") ? document.at("Surfaces") : document, "entries");
  if (!entries.is_array()) return false;
  if (surfaces.size() + entries.size() > max_modules)
    throw io::InputError{file, fmt::format("has more than the limit of {} surfaces", max_modules)};
  if (!member(member(document, "Volumes"), "entries").empty())
    io::warn(file.string() + ": the material of volumes is left out; only that of surfaces is read");
  for (const Json& entry : entries) add_entry(entry, surfaces[surface_id(entry)]);
  return true;
} catch (const Json::exception& error) {
  throw io::InputError{file, std::string{"is no valid map of surfaces: "} + error.what()};
}

}  // namespace trellis::acts

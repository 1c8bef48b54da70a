#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <io/table_reader.hpp>
#include <map>
#include <utility>
#include <vector>

/// How ACTS names surfaces, particles and measurements, and where a sample keeps those names.
namespace trellis::acts {

/// A part of a surface's geometry id.
struct IdField {
  const char* name;
  unsigned shift, bits;

  [[nodiscard]] constexpr int of(std::uint64_t id) const { return static_cast<int>(id >> shift & ((1U << bits) - 1)); }
};

inline constexpr IdField volume_field{"volume", 56, 8}, boundary_field{"boundary", 48, 8}, layer_field{"layer", 36, 12};
inline constexpr IdField sensitive_field{"sensitive", 8, 20};
inline constexpr std::array id_fields{volume_field,    boundary_field,        layer_field, IdField{"approach", 28, 8},
                                      sensitive_field, IdField{"extra", 0, 8}};

using LayerId = std::pair<int, int>;  ///< volume and layer
constexpr LayerId layer_of(std::uint64_t surface) { return {volume_field.of(surface), layer_field.of(surface)}; }

/// A hit's id is its frame times this, plus its measurement id. A collision's id is made in the same way.
inline constexpr std::uint64_t ids_per_event = 1'000'000'000;

/// A particle's id within an event. All zero is no particle.
using Barcode = std::array<std::uint64_t, 5>;
enum BarcodePart : std::uint8_t { primary_vertex, secondary_vertex, particle_number, generation, sub_particle };
inline constexpr std::array barcode_names{"particle_id_pv", "particle_id_sv", "particle_id_part", "particle_id_gen",
                                          "particle_id_subpart"};

/// Reads a table's barcodes: from five columns, or from the one that ACTS had before release 44.
class BarcodeColumns {
 public:
  explicit BarcodeColumns(const io::TableReader& table);

  [[nodiscard]] Barcode read(const io::TableReader& table) const;
  [[nodiscard]] bool are_packed() const { return columns_.size() == 1; }

 private:
  std::vector<io::Column> columns_;
};

/// The one number that a barcode was read from.
std::uint64_t packed(const Barcode& barcode);

/// Writes acts_events.csv and acts_particles.csv.gz into a sample's folder, and reads them back.
void write_ids(const std::filesystem::path& sample, const std::vector<std::uint64_t>& events,
               const std::map<std::uint64_t, Barcode>& barcodes);
std::vector<std::uint64_t> read_event_numbers(const std::filesystem::path& sample);
std::map<std::uint64_t, Barcode> read_barcodes(const std::filesystem::path& sample);

}  // namespace trellis::acts

#pragma once

#include <cstdint>
#include <filesystem>
#include <geometry/geometry.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// modules.csv, and the ids by which other tables name its rows.
namespace trellis::io {

/// Finds a module's index from its id.
class ModuleIndex {
 public:
  explicit ModuleIndex(std::span<const Module> modules);

  [[nodiscard]] std::optional<int> find(std::uint64_t id) const {
    // Most detectors number their modules without gaps.
    const std::uint64_t guess = by_id_.empty() ? 0 : id - by_id_.front().first;
    return guess < by_id_.size() && by_id_[guess].first == id ? by_id_[guess].second : search(id);
  }

  /// The index of a module whose id an earlier one has.
  [[nodiscard]] std::optional<int> find_repeat() const;

  /// The cause for a message about an id that is not found.
  static std::string unknown(std::uint64_t id);

 private:
  [[nodiscard]] std::optional<int> search(std::uint64_t id) const;

  std::vector<std::pair<std::uint64_t, int>> by_id_;
};

/// The rows of a modules.csv. Each is sound in itself, and no id is repeated.
class ModuleFile {
 public:
  ModuleFile() = default;
  explicit ModuleFile(std::filesystem::path path);

  [[nodiscard]] std::span<const Module> modules() const { return modules_; }
  /// Refuses a module that does not belong to the layers, and hands all to the geometry, as `add_modules` does.
  void move_to(Geometry& geometry);

 private:
  std::filesystem::path path_;
  std::vector<Module> modules_;
  std::vector<std::int64_t> lines_;  ///< by module
};

/// Makes modules the geometry's, with their axes at unit length and the layers' envelopes widened to hold them. They
/// must have no fault.
void add_modules(Geometry& geometry, std::vector<Module> modules);

/// As drawn: alignments are not written.
void write_modules(const std::filesystem::path& file, std::span<const Module> modules);

}  // namespace trellis::io

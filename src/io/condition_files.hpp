#pragma once

#include <filesystem>
#include <io/run_settings.hpp>
#include <optional>
#include <tracking/conditions.hpp>
#include <vector>

namespace trellis::io {

std::vector<TimeRange> read_triggers(const std::filesystem::path& file);
std::vector<Vertex> read_vertices(const std::filesystem::path& file);

/// Where a table that the settings name lies: in the sample's folder if it is there, so that each can have its own.
std::filesystem::path locate(const std::string& name, const std::filesystem::path& sample);

/// The tables that the settings name, read for one sample.
class StoredConditions {
 public:
  StoredConditions(const InputSettings& settings, const std::filesystem::path& sample);

  [[nodiscard]] Conditions view() const { return {triggers_, peripheral_triggers_, vertices_}; }

 private:
  std::optional<std::vector<TimeRange>> triggers_, peripheral_triggers_;
  std::optional<std::vector<Vertex>> vertices_;
};

}  // namespace trellis::io

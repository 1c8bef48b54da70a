#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <tracking/result.hpp>
#include <vector>

namespace trellis {

/// A row of tracks.csv.
struct FoundTrack {
  std::uint64_t id = 0;
  double q = 0, pt = 0, eta = 0, phi = 0, d0 = 0, z0 = 0;
  double sigma_d0 = 0, sigma_z0 = 0, sigma_qopt = 0;  ///< 0 if not known
  double chi2 = 0, ndf = 0;
  std::vector<std::uint64_t> hit_ids{};
};

/// A row of a result's vertices.csv.
struct FoundVertex {
  double x = 0, y = 0, z = 0, t_min = 0, t_max = 0;
};

/// What the scorer reads of a result. It may come from any tracker.
struct Reconstruction {
  std::vector<FoundTrack> tracks{};
  std::optional<std::vector<FoundVertex>> vertices{};
};

Reconstruction to_reconstruction(const Result& result);

/// Reads the tracks and, if they are there, the vertices, as CSV or as NumPy files.
Reconstruction read_reconstruction(const std::filesystem::path& folder);

}  // namespace trellis

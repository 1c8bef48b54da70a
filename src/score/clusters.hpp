#pragma once

#include <filesystem>
#include <io/sample_truth.hpp>
#include <optional>
#include <span>
#include <vector>

/// A result from digits names its own clusters, where the truth names a sample's reference hits.
namespace trellis {

/// The clusters of a result folder, if it has any. Throws an InputError for one on a module that the geometry lacks.
std::optional<std::vector<Hit>> read_clusters(const std::filesystem::path& folder, const Geometry& geometry);

/// The sample with clusters in the place of its hits. Each has the truth of the nearest hit of its module and frame
/// that lies within its extent, and else is noise. Hits that no cluster took stay, under new ids, so that the same
/// particles are findable. Throws std::invalid_argument if no hit names a module.
LabelledSample with_clusters(LabelledSample sample, std::span<const Hit> clusters);

}  // namespace trellis

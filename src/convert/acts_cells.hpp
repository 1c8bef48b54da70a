#pragma once

#include <convert/acts_event.hpp>

/// ACTS's cells, which are the pixels of its measurements. Each cell's `measurement` is an index in the sample's hits.
namespace trellis::acts {

/// Gives hits on modules the extent of their cells.
void add_cluster_sizes(std::span<const Cell> cells, std::span<Hit> hits);

/// Makes them digits, and gives the modules their pitches. The hits must have their sizes. Throws
/// std::invalid_argument unless every hit has cells, on a grid that fills its module.
void add_digits(std::span<const Cell> cells, LabelledSample& sample);

}  // namespace trellis::acts

#pragma once

#include <cstddef>
#include <span>
#include <tracking/hit.hpp>

/// Each runs a Tracker<Its2> that was compiled for its instruction set. Each also has a cut of its own, or the linker
/// could keep one whole pipeline for both and so hide a clash.
std::size_t count_tracks_baseline(std::span<const trellis::Hit> hits);
std::size_t count_tracks_avx2(std::span<const trellis::Hit> hits);

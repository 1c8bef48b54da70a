#pragma once

#include <span>
#include <tracking/hit.hpp>

/// Reconstructs hits in ITS2, and counts the tracks above a pT in GeV.
int count_tracks_above(float min_pt, std::span<const trellis::Hit> hits);

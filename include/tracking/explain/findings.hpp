#pragma once

#include <cstdint>
#include <tracking/result.hpp>
#include <vector>

/// What an inquiry into lost particles asks and learns. It only watches the chain, and changes no track.
namespace trellis::detail {

/// Where a particle's way through a pass can end, in the order of the chain.
enum class Cause : std::uint8_t {
  // Before any search.
  free_layers,
  crowded,
  no_start,
  // Doublets.
  no_link,
  offset,
  outward,
  z0,
  partners,
  window,
  // Cells.
  cell_holes,
  cell_chi2,
  cell_score,
  cell_search,
  // Roads.
  road_layers,
  road_score,
  outranked,
  // The follower.
  dead_end,
  holes,
  looper,
  layers,
  score,
  first_layer,
  pt,
  // It became a candidate, with `value` of its own hits among `limit`.
  proposed,
  fit_chi2,
  none
};

/// How far a particle got in one pass.
struct Finding {
  Cause cause = Cause::none;
  float value = 0, limit = 0;
  int outer = -1, inner = -1;  ///< the hits in question: sites in a kernel, afterwards indices in the input
  int joined = 0;              ///< hits that the automaton had joined before
  int particle = -1, pass = -1;

  [[nodiscard]] constexpr bool is_further_than(const Finding& other) const {
    return joined != other.joined && cause < Cause::road_layers && other.cause < Cause::road_layers
               ? joined > other.joined
               : cause > other.cause;
  }
};

struct Inquiry {
  std::vector<int> particle_of_hit;  ///< for each hit of the input; -1 if nobody asks about it
  bool keep_objects = false;
};

struct KeptLine {
  TimeRange time;
  float z0, z0_variance, d0, d0_variance, cos_phi, sin_phi, tan_lambda;
};

/// Hits are indices in the input.
struct KeptDoublet {
  int pass, outer, inner;
  float curvature, tan_lambda;
};

struct KeptCell {
  int pass, outer, middle, inner;
  float curvature, score;
  int level;
};

struct Findings {
  Result result;
  std::vector<Finding> all;  ///< by batch, then pass
  std::vector<KeptLine> lines;
  std::vector<KeptDoublet> doublets;
  std::vector<KeptCell> cells;
};

}  // namespace trellis::detail

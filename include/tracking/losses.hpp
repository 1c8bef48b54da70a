#pragma once

#include <cstdint>
#include <tracking/result.hpp>
#include <vector>

/// Why particles were not reconstructed. `explain_losses`, in explain.hpp, finds that out.
namespace trellis {

/// Where a particle's way through a pass can end, in the order of the chain. Each comment gives the `value` and the
/// `limit` of such a Loss. Later releases may add reasons anywhere, so rely on the names and not on their numbers.
enum class LossReason : std::uint8_t {
  dense_patch,     ///< layers with a hit that is not set aside; Pass::min_layers
  free_layers,     ///< layers with a free hit; Pass::min_layers
  crowded,         ///< the pass leaves out crowded frames, or busy ones
  direction,       ///< its layers that may seed; Pass::most_seeding_layers
  seeding_layers,  ///< layers with a free hit on which the pass's roads lie; Pass::road_layers
  no_start,        ///< no free hit lies where roads start

  no_link,   ///< no link of the pass leads on to a free hit
  offset,    ///< mm by which a doublet misses the beam line, however soft the track; what the pass allows
  outward,   ///< a doublet's chord in mm; the longest of a track that heads outward
  z0,        ///< mm by which a doublet misses its origin in z; what Pass::doublet_sigmas allows
  partners,  ///< pT in GeV; the lowest in a window that Pass::max_partners has narrowed
  window,    ///< the inner hit lies outside the search window

  cell_type,    ///< the detector has no cell type for the three layers
  cell_holes,   ///< holes in a cell; Pass::road_holes
  cell_chi2,    ///< chi2 of a cell's kinks; Pass::cell_chi2
  cell_score,   ///< a cell's score; Pass::min_cell_score
  cell_search,  ///< the two doublets share no time, or fail the quick test before their kinks

  road_layers,  ///< layers of the chain of cells; Pass::road_layers
  road_score,   ///< a road's score; Pass::min_road_score
  outranked,    ///< a road's score; the best from the same hit, which is equal if a longer road covers it

  dead_end,     ///< every branch of the follower ran out of hits and holes
  holes,        ///< holes; Pass::max_holes
  looper,       ///< it may be a later turn of a particle that curls up
  layers,       ///< layers with a hit; Pass::min_layers
  score,        ///< a candidate's score; Pass::min_score
  first_layer,  ///< its innermost hit is not on Pass::first_layers
  pt,           ///< pT in GeV; Pass::min_pt_by_length

  proposed,  ///< it became a candidate: the particle's own hits on that; all its hits
  outliers,  ///< its own hits that the fit has left on its track; those before
  piece,     ///< its track was taken for a piece of another particle
  fit_chi2,  ///< chi2 per degree of freedom; FitSettings::max_chi2
  none       ///< it was not searched
};

/// How far a particle got in one pass.
struct Loss {
  LossReason reason = LossReason::none;
  float value = 0, limit = 0;  ///< of the cut that it failed
  int outer = -1, inner = -1;  ///< the hits in question, as indices in the input, or -1
  int joined = 0;              ///< hits that the automaton had joined before
  int particle = -1, pass = -1;

  /// Whether the particle got further along the chain here than in another Loss.
  [[nodiscard]] constexpr bool is_further_than(const Loss& other) const {
    return joined != other.joined && reason < LossReason::road_layers && other.reason < LossReason::road_layers
               ? joined > other.joined
               : reason > other.reason;
  }
};

/// The particles to ask about. The reconstruction itself never sees this.
struct LossQuery {
  std::vector<int> particle_of_hit;  ///< for each hit of the input, a number from 0; -1 if nobody asks about it
  bool keep_objects = false;         ///< also report all lines, doublets and cells
};

/// A track candidate of the seed vertexer, at the beam line.
struct LineRecord {
  TimeRange time;
  float z0, z0_variance, d0, d0_variance, cos_phi, sin_phi, tan_lambda;
};

/// A pair of hits that a pass has joined; see LossQuery::keep_objects.
struct DoubletRecord {
  int pass;
  int outer, inner;  ///< indices in the input
  float curvature, tan_lambda;
};

/// Three hits that a pass has joined; see LossQuery::keep_objects.
struct CellRecord {
  int pass;
  int outer, middle, inner;  ///< indices in the input
  float curvature, score;
  int level;  ///< cells in the best chain that leads inward from it
};

/// What explain_losses returns. The lines, doublets and cells are filled only with LossQuery::keep_objects.
struct LossReport {
  Result result;  ///< as a Tracker gives it
  /// How far each particle got in each pass of each block of time, whether it was found or not.
  std::vector<Loss> losses;
  std::vector<LineRecord> lines;
  std::vector<DoubletRecord> doublets;
  std::vector<CellRecord> cells;
};

}  // namespace trellis

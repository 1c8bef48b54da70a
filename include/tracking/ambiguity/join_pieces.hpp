#pragma once

#include <tracking/ambiguity/pieces.hpp>
#include <tracking/detector/detector_view.hpp>
#include <tracking/edm/hits.hpp>
#include <tracking/edm/priority_key.hpp>
#include <tracking/kalman/track_state.hpp>
#include <tracking/kokkos_ext/columns.hpp>
#include <tracking/kokkos_ext/expand.hpp>
#include <tracking/kokkos_ext/sort.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Finds the tracks that are pieces of one particle, so that it is reported once. Method: docs/fitting.md#pieces.

/// How a piece belongs to another track: it goes on after a kink or a gap, or it is another leg of a looper.
enum class Joint { kink, turn };

struct PieceMatch {
  int partner;  ///< a candidate, or -1
  float mismatch;
  Joint joint;
};

/// What rules out most tracks as the partner of a piece.
template <class Real>
struct PartnerOutline {
  Real slope;       ///< |tan lambda|
  Real azimuth;     ///< see PieceSearch::azimuth_of
  Real inverse_pt;  ///< 1/GeV, at the beam
  IndexRanges<Real> time;
  Index<Real> candidate;
  MomentumAtEnd<Real> momentum;
};

/// The tracks that a piece may belong to by one kind of joint.
template <class Space>
struct Partners {
  Buckets<Space> order;                     ///< by ROF group, then |tan lambda|
  Columns<PartnerOutline, Space> outlines;  ///< in that order
};

template <int Layers, class Space>
struct PieceSearch {
  DetectorView<Space> detector;
  SortedHits<Space> hits;
  View<Candidate<Layers>, Space> candidates;
  View<const FitResult, Space> fits;
  View<PieceMatch, Space> matches{};       ///< by candidate
  View<std::uint64_t, Space> best_keys{};  ///< by candidate: the priority_key of the best piece that goes on from it

  /// The time bins that all hits of a track share.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange time_of(int index) const {
    IndexRange time = hits.time_of(candidates(index).hits[0]);
    for (int i = 1; hits.rof_table.is_staggered && i < candidates(index).size; ++i)
      time = time & hits.time_of(candidates(index).hits[i]);
    return time;
  }

  /// Where a track stands among the Partners; nowhere if it cannot be one.
  [[nodiscard]] KOKKOS_FUNCTION SortKey key_of(int index, Joint joint) const {
    const bool qualifies =
        joint == Joint::kink ? candidates(index).ends_early && count_bits(candidates(index).layers) >= usual_min_layers
                             : curls(index) || misses_beam(index);
    return {qualifies && is_track(index) ? hits.rof_table.group_of(time_of(index)) : -1,
            abs(fits(index).at_beam.tan_lambda)};
  }

  /// The direction at the beam. For turns, it does not depend on which way a track was fitted.
  [[nodiscard]] KOKKOS_FUNCTION float azimuth_of(int index, Joint joint) const {
    const TrackState& state = fits(index).at_beam;
    return joint == Joint::kink || state.q_over_pt > 0 ? state.phi : state.phi - with_sign_of(state.phi, pi);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Piece piece_of(int index) const {
    const FitResult& fit = fits(index);
    return {.at_beam = helix_of(fit.at_beam, detector.beam),
            .outermost = helix_of(fit.outermost, detector.beam),
            .first_hit = hits.position(candidates(index).hits[0]),
            .q_over_pt_variance = fit.at_beam.covariance[triangle_index(inverse_pt, inverse_pt)],
            .dip_variance = fit.outermost.covariance[triangle_index(dip, dip)]};
  }

  /// Compares a track that may be a piece with the partners of like direction.
  KOKKOS_FUNCTION void match(int index, Joint joint, const Partners<Space>& partners) const {
    if (!(joint == Joint::kink ? candidates(index).starts_late : misses_beam(index)) || !is_track(index)) return;
    const Piece piece = piece_of(index);
    const float slope = abs(piece.at_beam.tan_lambda), secant2 = piece.at_beam.secant2(),
                azimuth = azimuth_of(index, joint);
    const float angle = largest_kink_of(piece.at_beam);
    const float dip_reach = joint == Joint::kink ? angle * secant2 : joining::dip_change * sqrt(secant2);
    const float azimuth_reach = joint == Joint::kink ? angle * sqrt(secant2) : joining::centre_shift;
    const Buckets<Space>& order = partners.order;
    const IndexRange time = time_of(index);
    const int group = hits.rof_table.group_of(time);
    IndexRange rest{order.first(group), order.first(group + 1)};
    rest.begin = partition_point(rest, [&](int i) { return order.items(i).key < slope - dip_reach; });
    PieceMatch best{.partner = -1, .mismatch = 1, .joint = joint};
    int rivals = 0;
    using Real = RealOn<Space>;
    for (; !rest.empty() && order.items(rest.begin).key < slope + dip_reach; rest.begin += width<Real>) {
      const PartnerOutline<Real> other = partners.outlines(lane_numbers<Real>() + rest.begin);
      const Real from_opposite = abs(abs(other.azimuth - azimuth) - pi);
      unsigned lanes = first_lanes<Real>(rest.size()) & bits(other.slope < Real{slope + dip_reach}) &
                       ~bits(from_opposite < Real{pi - azimuth_reach});
      if (width<Real> == 1 && lanes == 0) continue;
      lanes &= bits(both(!(other.candidate == index), other.time.overlaps({time.begin, time.end})));
      rivals += count_bits(lanes);
      if (lanes == 0) continue;
      const Real at_least = joint == Joint::kink ? momentum_mismatch(other.momentum, piece)
                                                 : size_mismatch<Real>(other.inverse_pt, abs(piece.at_beam.q_over_pt));
      for_each_lane<Real>(lanes & ~bits(at_least > Real{1.F}), [&](int i) {
        const int partner = order(rest.begin + i);
        const float mismatch = mismatch_of(index, piece, partner, joint);
        if (mismatch < best.mismatch) best = {partner, mismatch, joint};
      });
    }
    // The more tracks there are to choose from, the better one of them fits by chance.
    const float share = joint == Joint::kink ? joining::chance_of_kink : joining::chance_of_turn;
    if (best.partner < 0 || as_real(rivals - 1) * share * square(best.mismatch) > 1 ||
        best.mismatch > matches(index).mismatch)
      return;
    matches(index) = best;
    if (joint == Joint::kink) Kokkos::atomic_fetch_max(&best_keys(best.partner), priority_key(-best.mismatch, index));
  }

  /// Whether a piece goes on from its partner. A track takes one such piece, and only if it is no piece itself.
  [[nodiscard]] KOKKOS_FUNCTION bool continues(int index) const {
    const PieceMatch& own = matches(index);
    return own.partner >= 0 && own.joint == Joint::kink && matches(own.partner).partner < 0 &&
           best_keys(own.partner) == priority_key(-own.mismatch, index);
  }

  /// The hits of a piece's partner, and then its own.
  [[nodiscard]] KOKKOS_FUNCTION Candidate<Layers> joined(int index) const {
    const Candidate<Layers>& piece = candidates(index);
    Candidate<Layers> whole = candidates(matches(index).partner);
    for (int i = 0; i < piece.size; ++i) whole.hits[whole.size++] = piece.hits[i];
    whole.score += piece.score;
    whole.layers |= piece.layers;
    whole.added_layers |= piece.layers;
    whole.removed_hits += piece.removed_hits;
    return whole;
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION bool is_track(int index) const { return fits(index).stable && !candidates(index).lost; }

  [[nodiscard]] KOKKOS_FUNCTION bool curls(int index) const {
    return comes_back(fits(index).at_beam.q_over_pt * detector.model.curvature_per_qopt, detector.outer_radius);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool misses_beam(int index) const {
    return detector.model.has_field() && fits(index).beam_chi2(detector.beam.sigma_xy) > joining::beam_chi2;
  }

  [[nodiscard]] KOKKOS_FUNCTION float mismatch_of(int index, const Piece& piece, int other, Joint joint) const {
    const Piece others = piece_of(other);
    const float curvature_per_qopt = detector.model.curvature_per_qopt;
    const float mismatch = joint == Joint::kink
                               ? kink_mismatch(others, piece, curvature_per_qopt)
                               : turn_mismatch(others, piece, curvature_per_qopt, detector.outer_radius);
    if (!(mismatch < 1)) return huge;
    const Candidate<Layers>&own = candidates(index), &partner = candidates(other);
    // The leg that stands for a looper is the one from the beam, or else the best.
    const bool may_join =
        joint == Joint::kink
            ? (own.layers & partner.layers) == 0 && own.size + partner.size <= Candidate<Layers>::capacity
            : !misses_beam(other) || priority_key(own.score, index) < priority_key(partner.score, other);
    return may_join ? mismatch : huge;
  }
};

template <class Space, int Layers>
TRELLIS_LAUNCHER void match_pieces(Executor<Space>& executor, const PieceSearch<Layers, Space>& search, Joint joint) {
  const WorkspaceScope scope{executor.workspace};
  const int count = size_of(search.candidates);
  const View<SortKey, Space> keys = allocate<SortKey>(executor, count);
  executor.for_each(
      "trellis::join::keys", count, KOKKOS_LAMBDA(int i) {
        prefetch_head_ahead(&search.fits(i));
        prefetch_head_ahead(&search.candidates(i));
        keys(i) = search.key_of(i, joint);
      });
  const Buckets<Space> order = sort_into_buckets(executor, keys, size_of(search.hits.rof_table.groups));
  if (order.size() == 0) return;
  const auto outlines = Columns<PartnerOutline, Space>::for_records(executor, order.size());
  executor.for_each(
      "trellis::join::partners", outlines.rows, KOKKOS_LAMBDA(int i) {
        const SortedItem item = order.items(min(i, order.size() - 1));
        const Piece piece = search.piece_of(item.index);
        outlines.set(i, {item.key, search.azimuth_of(item.index, joint), abs(piece.at_beam.q_over_pt),
                         in_one_lane(search.time_of(item.index)), item.index, MomentumAtEnd<float>::of(piece)});
      });
  const Partners<Space> partners{order, outlines};
  executor.for_each(
      "trellis::join::match", count, KOKKOS_LAMBDA(int i) {
        prefetch_head_ahead(&search.fits(i));
        prefetch_head_ahead(&search.candidates(i));
        search.match(i, joint, partners);
      });
}

/// The pieces that go on from other tracks.
template <int Layers, class Space>
struct JoinedTracks {
  View<int, Space> partners;                  ///< the candidates that they go on from
  View<Candidate<Layers>, Space> candidates;  ///< each with the hits of both
};

/// Marks as absorbed the further legs of loopers, and the pieces that go on where another track ends.
template <class Space, int Layers>
TRELLIS_LAUNCHER JoinedTracks<Layers, Space> find_pieces(Executor<Space>& executor, PieceSearch<Layers, Space> search) {
  const int count = size_of(search.candidates);
  search.matches = filled(executor, count, PieceMatch{.partner = -1, .mismatch = 1, .joint = Joint::kink});
  search.best_keys = filled(executor, count, std::uint64_t{0});
  for (const Joint joint : {Joint::turn, Joint::kink}) match_pieces(executor, search, joint);
  executor.for_each(
      "trellis::join::absorb", count, KOKKOS_LAMBDA(int i) {
        const PieceMatch& match = search.matches(i);
        search.candidates(i).absorbed = (match.partner >= 0 && match.joint == Joint::turn) || search.continues(i);
      });
  const View<const int, Space> pieces = expand<int>(
      executor, "trellis::join::pieces", count,
      KOKKOS_LAMBDA(int i, Emitter<int>& emit) { emit.when(search.continues(i), i); });
  JoinedTracks<Layers, Space> joined{.partners = allocate<int>(executor, size_of(pieces)),
                                     .candidates = allocate<Candidate<Layers>>(executor, size_of(pieces))};
  executor.for_each(
      "trellis::join::hits", size_of(pieces), KOKKOS_LAMBDA(int i) {
        joined.partners(i) = search.matches(pieces(i)).partner;
        joined.candidates(i) = search.joined(pieces(i));
      });
  return joined;
}

/// A track gets the hits of its piece if the two fit as one. Otherwise a kink parts them, behind which the particle
/// may be another.
template <class Space, int Layers>
TRELLIS_LAUNCHER void adopt_joined_tracks(Executor<Space>& executor, const JoinedTracks<Layers, Space>& joined,
                                          const View<FitResult, Space>& joined_fits, float good_chi2,
                                          const View<Candidate<Layers>, Space>& candidates,
                                          const View<FitResult, Space>& fits) {
  executor.for_each(
      "trellis::join::adopt", size_of(joined.partners), KOKKOS_LAMBDA(int i) {
        const int partner = joined.partners(i);
        const bool keeps_all = joined.candidates(i).hits[0] == candidates(partner).hits[0] &&
                               joined.candidates(i).size > candidates(partner).size;
        if (!keeps_all || joined_fits(i).chi2_per_ndf() > good_chi2) return;
        candidates(partner) = joined.candidates(i);
        fits(partner) = joined_fits(i);
      });
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

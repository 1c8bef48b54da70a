#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <tracking/timeframe/readout_frame.hpp>
#include <tracking/timeframe/rof_histogram.hpp>
#include <tuple>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Finds the frames of an input and the hits of each. It keeps its storage between inputs.
template <class Space>
class FrameIndexer {
 public:
  /// Fills `frames`, by the start of their time, and returns the input's hits frame by frame. Each of the `workers`
  /// takes a part of the input. The first `hits_seen` were in an earlier input, which has counted their rejections.
  template <class Workers, class UserHit>
  View<const int, Space> index(const Workers& workers, const Geometry& geometry,
                               const View<const Surface, Space>& surfaces, const View<const UserHit, Space>& hits,
                               int hits_seen, std::vector<ReadoutFrame>& frames, Counters& counters) {
    constexpr int worth_a_thread = 1 << 15;  // hits
    const int count = size_of(hits), parts = std::clamp(count / worth_a_thread, 1, workers.size());
    const auto first_of = [&](int part) { return static_cast<int>(std::int64_t{count} * part / parts); };
    const auto count_hits = [&](int worker, int begin, int end) {
      fill_histogram(workers.executor(worker), surfaces, static_cast<int>(geometry.layers.size()),
                     View<const UserHit, Space>(hits.data() + begin, end - begin), histograms_[worker]);
    };
    const View<int, Space> order = allocate<int>(workers.executor(0), count);
    const WorkspaceScope scope{workers.executor(0).workspace};
    histograms_.resize(parts);
    {
      const WorkspaceScope histogram_scope{workers.executor(0).workspace};
      workers.share(parts, [&](int part) { count_hits(part, first_of(part), first_of(part + 1)); });
      list_frames(geometry, frames);
      workers.share(parts,
                    [&](int part) { list_by_frame(workers.executor(part), histograms_[part], first_of(part), order); });
    }
    for (const RofHistogram<Space>& histogram : histograms_) add(histogram.rejections, +1, counters);
    if (hits_seen > 0 && counters.invalid_hits + counters.off_layer_hits > 0) {
      count_hits(0, 0, hits_seen);
      add(histograms_[0].rejections, -1, counters);
    }
    return order;
  }

 private:
  /// What one histogram has of a frame.
  struct Share {
    std::int64_t begin;  ///< ns, of its widened time
    RofCount rof;
    int* first_of_slot;
  };

  static void add(const Rejections& rejections, int sign, Counters& counters) {
    counters.invalid_hits += sign * rejections.invalid;
    counters.off_layer_hits += sign * rejections.off_layer;
  }

  /// Joins the histograms' shares of each frame, and tells each share where its hits go.
  void list_frames(const Geometry& geometry, std::vector<ReadoutFrame>& frames) {
    shares_.clear();
    for (RofHistogram<Space>& histogram : histograms_) {
      for (const RofCount& rof : histogram.rofs) {
        shares_.push_back({widened_frame_time(geometry.layers[rof.layer()], rof.frame()).begin, rof,
                           &histogram.first_of_slot[rof.slot]});
      }
    }
    sort_shares();
    frames.clear();
    int first = 0;
    for (const auto& [begin, rof, first_of_slot] : shares_) {
      if (frames.empty() || frames.back().layer != rof.layer() || frames.back().number != rof.frame()) {
        const TimeRange exact = frame_time(geometry.layers[rof.layer()], rof.frame());
        frames.push_back({.layer = rof.layer(),
                          .number = rof.frame(),
                          .exact = exact,
                          .widened = {begin, exact.end + (exact.begin - begin)},
                          .hits = {first, first}});
      }
      *first_of_slot = first;
      frames.back().hits.end = first += rof.hits;
    }
  }

  /// By time, layer and frame. A GPU may have hundreds of thousands to wait for, so they are first dealt into about as
  /// many buckets of time, which leaves little to compare.
  void sort_shares() {
    if (shares_.empty()) return;
    const auto [earliest, latest] = std::ranges::minmax(shares_, {}, &Share::begin);
    const auto since_earliest = [begin = static_cast<std::uint64_t>(earliest.begin)](const Share& share) {
      return share.begin - begin;
    };
    const auto shift = static_cast<int>(std::bit_width(since_earliest(latest) / shares_.size()));
    ends_.assign((since_earliest(latest) >> shift) + 1, 0);
    for (const Share& share : shares_) ++ends_[since_earliest(share) >> shift];
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), 0);
    dealt_.resize(shares_.size());
    for (const Share& share : shares_) dealt_[ends_[since_earliest(share) >> shift]++] = share;
    shares_.swap(dealt_);
    for (int begin = 0; const int end : ends_) {
      std::sort(shares_.begin() + std::exchange(begin, end), shares_.begin() + end, [](const Share& a, const Share& b) {
        return std::tuple{a.begin, a.rof.layer(), a.rof.key} < std::tuple{b.begin, b.rof.layer(), b.rof.key};
      });
    }
  }

  std::vector<RofHistogram<Space>> histograms_;
  std::vector<Share> shares_, dealt_;
  std::vector<int> ends_;  ///< of the buckets
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

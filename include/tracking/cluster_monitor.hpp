#pragma once

#include <geometry/description.hpp>
#include <span>
#include <string>
#include <tracking/digit_counters.hpp>
#include <tracking/hit.hpp>
#include <vector>

namespace trellis {

/// Watches what a Clusterer makes of an input, part by part, and says what is wrong with the digits. It needs no
/// Kokkos.
class ClusterMonitor {
 public:
  /// Takes note of the hits and the counters of one call of a Clusterer.
  void add(std::span<const Hit> hits, const DigitCounters& counters) {
    counters_.add(counters);
    constexpr int large = 8;  // columns and rows together; few particles make such a cluster, but a hot column does
    for (const Hit& hit : hits) {
      if (hit.module < 0) continue;
      if (hit.module >= std::ssize(favourites_)) favourites_.resize(hit.module + 1);
      const int size = hit.size_u + hit.size_v;
      if (size == 2 || size >= large) vote(hit, favourites_[hit.module][size == 2 ? 0 : 1]);
    }
  }

  /// The counters, summed over all calls of `add`.
  [[nodiscard]] const DigitCounters& counters() const { return counters_; }

  /// One line for each fault. Healthy digits have none.
  [[nodiscard]] std::vector<std::string> warnings(const Geometry& geometry) const {
    std::vector<std::string> lines;
    const auto note = [&](std::int64_t count, const char* text) {
      if (count > 0) lines.push_back(std::to_string(count) + text);
    };
    note(modules_with_hot_pixels(geometry),
         " or more modules have a hot pixel, which fires in frame after frame; mask those with `trellis calibrate` and "
         "`--calibration`");
    note(counters_.repeated, " digits repeat the frame and the pixel of another, and were skipped");
    note(counters_.invalid, " invalid digits were skipped");
    return lines;
  }

 private:
  /// The place at which a module has had most of some kind of cluster, if there is one: Boyer and Moore's majority
  /// vote.
  struct Favourite {
    std::array<float, 3> place{};
    int lead = 0;
  };

  static void vote(const Hit& hit, Favourite& favourite) {
    constexpr int longest_lead = 1 << 30;  // cannot overflow
    const std::array place{hit.x, hit.y, hit.z};
    if (favourite.lead == 0) favourite.place = place;
    favourite.lead += favourite.place != place ? -1 : favourite.lead < longest_lead ? 1 : 0;
  }

  [[nodiscard]] std::int64_t modules_with_hot_pixels(const Geometry& geometry) const {
    // Among so many pixels, particles never give one such a lead.
    constexpr int least_lead = 10, fewest_pixels = 100;
    std::int64_t count = 0;
    for (std::size_t i = 0; i < favourites_.size(); ++i) {
      if (favourites_[i][0].lead < least_lead && favourites_[i][1].lead < least_lead) continue;
      const Module& module = geometry.modules.at(i);
      count += std::int64_t{module.columns()} * module.rows() >= fewest_pixels ? 1 : 0;
    }
    return count;
  }

  DigitCounters counters_;
  std::vector<std::array<Favourite, 2>> favourites_;  ///< by module: of its lone pixels, and of its large clusters
};

}  // namespace trellis

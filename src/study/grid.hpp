#pragma once

#include <algorithm>
#include <cmath>
#include <simulate/ideal_tracks.hpp>
#include <study/study.hpp>

namespace trellis::study {

/// The points at which a study measures: each pT in each bin of eta.
class Grid {
 public:
  /// Nothing in the settings may be left open.
  explicit Grid(const StudySettings& settings) : pt_{settings.pt}, eta_{*settings.eta}, bins_{*settings.eta_bins} {}

  [[nodiscard]] int size() const { return static_cast<int>(pt_.size()) * bins_; }
  /// The index of a point's pT.
  [[nodiscard]] int row_of(int point) const { return point / bins_; }
  [[nodiscard]] Fan at(int point) const { return {pt_[row_of(point)], {edge(point % bins_), edge(point % bins_ + 1)}}; }

  /// The point of the nearest pT, for a track that is in the range of eta and not far softer than all.
  [[nodiscard]] std::optional<int> find(double pt, double eta) const {
    constexpr double reach = 1.5;  // the factor by which a track may be softer; about half a step of the default
    const double bin = (eta - eta_.low) / (eta_.high - eta_.low) * bins_;
    if (!(bin >= 0 && bin < bins_ && pt * reach > pt_.front())) return std::nullopt;
    int row = 0;
    while (row + 1 < std::ssize(pt_) && pt * pt > pt_[row] * pt_[row + 1]) ++row;
    return row * bins_ + static_cast<int>(bin);
  }

 private:
  [[nodiscard]] double edge(int bin) const { return (eta_.low * (bins_ - bin) + eta_.high * bin) / bins_; }

  std::vector<double> pt_;
  Interval eta_;
  int bins_;
};

}  // namespace trellis::study

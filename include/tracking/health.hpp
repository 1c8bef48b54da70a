#pragma once

#include <array>
#include <cstdint>
#include <tracking/tallies.hpp>
#include <vector>

/// What a run measures about itself, without truth. `diagnose`, in diagnose.hpp, says what is wrong with it.
/// Method: docs/warnings.md#the-figures.
namespace trellis {

/// The sector of an azimuth in [-pi, pi], among some equal ones that are counted from -pi.
constexpr int sector_of(float phi, int sectors) {
  constexpr float circle = 6.2831853F;
  const float place = (phi / circle + 0.5F) * static_cast<float>(sectors);
  return place > 0 ? (place < static_cast<float>(sectors) ? static_cast<int>(place) : sectors - 1) : 0;
}

/// A part of a layer, as a sample of the tracks sees it.
struct RegionHealth {
  static constexpr float largest_residual = 3, largest_pull = 6;  ///< mm, and errors; larger ones count as these

  std::int64_t crossings = 0;  ///< of primaries, outside the dead regions
  std::int64_t with_hit = 0;   ///< those of them whose track has a hit on the layer
  /// Of hits against the track that is fitted without them, by Parameter: `across` and `height`.
  std::array<tally::Moments<10'000>, 2> residuals{};  ///< mm
  std::array<tally::Moments<100>, 2> pulls{};

  /// The share of the crossings that have a hit; NaN if there was none.
  [[nodiscard]] double efficiency() const {
    return tally::ratio(static_cast<double>(with_hit), static_cast<double>(crossings));
  }

  RegionHealth& operator+=(const RegionHealth& other) {
    crossings += other.crossings;
    with_hit += other.with_hit;
    tally::add_each(residuals, other.residuals);
    tally::add_each(pulls, other.pulls);
    return *this;
  }
  friend bool operator==(const RegionHealth&, const RegionHealth&) = default;
};

/// The hits of one layer: how many were used, and how well they fit their tracks in each region.
struct LayerHealth {
  static constexpr int sectors = 12;

  std::int64_t hits = 0;       ///< that were given to the search
  std::int64_t used = 0;       ///< those of them that a track took
  std::int64_t repeated = 0;   ///< that are copies of another
  std::int64_t set_aside = 0;  ///< in patches beyond FrameSettings::max_density
  /// By sector of azimuth: first the lower half of the layer in z, or in r for a disk, and then the upper half.
  std::array<RegionHealth, 2 * sectors> regions{};

  [[nodiscard]] double used_share() const { return tally::ratio(static_cast<double>(used), static_cast<double>(hits)); }
  /// The sum over all regions.
  [[nodiscard]] RegionHealth whole() const { return tally::sum_of(regions); }

  LayerHealth& operator+=(const LayerHealth& other) {
    hits += other.hits;
    used += other.used;
    repeated += other.repeated;
    set_aside += other.set_aside;
    tally::add_each(regions, other.regions);
    return *this;
  }
  friend bool operator==(const LayerHealth&, const LayerHealth&) = default;
};

/// Histograms of the chi2 and the d0 of all reported tracks.
struct TrackHealth {
  static constexpr int sectors = 8;
  using PtHistogram = tally::Histogram<8>;          ///< of pT in GeV
  using Chi2Histogram = tally::Histogram<32>;       ///< of a chi2 over its expected median
  using D0Histogram = tally::Histogram<128, true>;  ///< of a signed d0 in mm

  /// A track's chi2 over the median for its degrees of freedom, by the bin of its pT in GeV.
  std::array<Chi2Histogram, PtHistogram::bins> chi2{};
  /// d0 in mm, by sector of azimuth: first for the tracks from below the beam's centre in z, and then from above.
  std::array<D0Histogram, 2 * sectors> d0{};
  tally::Histogram<32> d0_pulls{};  ///< |d0| over its error, the beam's width included

  [[nodiscard]] PtHistogram pt() const {
    PtHistogram spectrum;
    for (int bin = 0; bin < PtHistogram::bins; ++bin) spectrum.counts[bin] = chi2[bin].total();
    return spectrum;
  }

  /// Of all tracks, from whichever side of the beam's centre.
  [[nodiscard]] std::array<D0Histogram, sectors> d0_by_phi() const {
    std::array<D0Histogram, sectors> sums{};
    for (int i = 0; i < 2 * sectors; ++i) sums[i % sectors] += d0[i];
    return sums;
  }

  TrackHealth& operator+=(const TrackHealth& other) {
    tally::add_each(chi2, other.chi2);
    tally::add_each(d0, other.d0);
    d0_pulls += other.d0_pulls;
    return *this;
  }
  friend bool operator==(const TrackHealth&, const TrackHealth&) = default;
};

/// Where the final vertices lie. Each weighs by its tracks.
struct VertexHealth {
  static constexpr float farthest = 1e4;  ///< mm; a vertex beyond counts as there

  std::int64_t vertices = 0;
  tally::Moments<10> z{};   ///< mm
  std::int64_t beyond = 0;  ///< the tracks of those that lie outside the luminous region

  VertexHealth& operator+=(const VertexHealth& other) {
    vertices += other.vertices;
    z += other.z;
    beyond += other.beyond;
    return *this;
  }
  friend bool operator==(const VertexHealth&, const VertexHealth&) = default;
};

/// The number of a readout frame of one layer, and how many hits it has.
struct FrameHits {
  std::int64_t number = 0, hits = 0;

  friend bool operator==(const FrameHits&, const FrameHits&) = default;
};

/// The figures that a run measures about itself, without truth, and from which `diagnose` makes its warnings.
struct Health {
  /// The frames that are kept for each layer; enough to show a time offset of a tenth of a frame.
  static constexpr std::size_t kept_frames = 512;

  std::vector<LayerHealth> layers{};  ///< empty if no hit was searched
  TrackHealth tracks{};
  VertexHealth vertices{};
  std::vector<std::vector<FrameHits>> frames{};  ///< by layer: its first frames that have hits, masked ones too

  /// The sum over all layers.
  [[nodiscard]] LayerHealth all_layers() const { return tally::sum_of(layers); }

  /// The frames of a layer must come in the order of time.
  void add_frame(std::size_t layer, const FrameHits& frame) {
    if (frames.size() <= layer) frames.resize(layer + 1);
    if (frames[layer].size() < kept_frames) frames[layer].push_back(frame);
  }

  /// Adds the health of a later stretch of time.
  void add(const Health& later) {
    if (layers.size() < later.layers.size()) layers.resize(later.layers.size());
    tally::add_each(layers, later.layers);
    tracks += later.tracks;
    vertices += later.vertices;
    for (std::size_t layer = 0; layer < later.frames.size(); ++layer) {
      for (const FrameHits& frame : later.frames[layer]) add_frame(layer, frame);
    }
  }

  friend bool operator==(const Health&, const Health&) = default;
};

}  // namespace trellis

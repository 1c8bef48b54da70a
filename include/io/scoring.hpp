#pragma once

#include <cstdint>
#include <io/export.hpp>
#include <io/sample_types.hpp>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tracking/result.hpp>
#include <utility>
#include <vector>

/// Compares a result with the truth, as `trellis score` does. Link Trellis::io.
namespace trellis {

inline constexpr int min_findable_layers = 4;  ///< by default; also the fewest hits of a track that finds its particle

/// Which particles and tracks count.
struct ScoreRange {
  std::optional<double> min_pt{};        ///< 0.15 GeV unless given; 0.3 with disks
  std::optional<double> max_eta{};       ///< 1 unless given; 2.5 with disks
  std::optional<double> min_eta{};       ///< -max_eta unless given
  int min_layers = min_findable_layers;  ///< on which a findable particle has hits
};

/// A figure of which there is too little to measure. It fails every comparison.
inline constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

/// A row of a table: numbers with their names, in the order of the columns.
struct Figures : std::vector<std::pair<std::string, double>> {
  using vector::vector;

  double operator[](const std::string& name) const {
    for (const auto& [own, value] : *this) {
      if (own == name) return value;
    }
    throw std::out_of_range{"there is no figure " + name};
  }

  friend Figures operator+(Figures left, const Figures& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  }
};

/// docs/simulation.md defines each figure.
struct TRELLIS_IO_EXPORT Score {
  double min_pt = 0, min_eta = 0, max_eta = 0;
  int min_layers = 0;
  std::int64_t hits = 0, tracks = 0, findable = 0;
  double acceptance = unmeasured, efficiency = unmeasured, perfect = unmeasured, soft = unmeasured,
         secondary = unmeasured;
  double fake = unmeasured, impure = unmeasured, duplicate = unmeasured, stray = unmeasured;
  double res_pt = unmeasured, res_eta = unmeasured, res_phi = unmeasured, res_d0 = unmeasured, res_z0 = unmeasured;
  double pull_qopt = unmeasured, pull_d0 = unmeasured, pull_z0 = unmeasured;
  double overlap = unmeasured, bias_pt = unmeasured, chi2 = unmeasured;
  bool has_vertices = false;
  double vertex_efficiency = unmeasured, vertex_fake = unmeasured;
  double vertex_res_xy = unmeasured, vertex_res_z = unmeasured;
  std::vector<Figures> by_pt{}, by_eta{};  ///< for each bin, its edges and its figures

  /// By name, for printing.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::int64_t>> counts() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, double>> figures() const;
};

/// Throws std::invalid_argument for an empty range, or a track with under 3 hits, a repeated hit or an unknown one.
TRELLIS_IO_EXPORT Score score(const LabelledSample& sample, const Result& result, const ScoreRange& range = {});

/// The sample with clusters in the place of its hits, to score a result from digits. Each has the truth of the nearest
/// hit of its module and frame that lies within its extent, and else is noise. Hits that no cluster took stay, under
/// new ids, so that the same particles are findable. Throws std::invalid_argument if no hit names a module.
TRELLIS_IO_EXPORT LabelledSample with_clusters(LabelledSample sample, std::span<const Hit> clusters);

}  // namespace trellis

#pragma once

#include <algorithm>
#include <geometry/geometry.hpp>
#include <tracking/kalman/helix.hpp>
#include <tracking/kokkos_ext/index_range.hpp>
#include <tracking/kokkos_ext/view.hpp>
#include <vector>

/// The modules as the clustering sees them.
namespace trellis::detail::inline TRELLIS_TARGET {

inline constexpr int row_bits = 16;  ///< of a pixel's key; as many hold the column, and the module comes above

/// Rises in the order of Pixel. The pixel must have a module.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t key_of(const Pixel& pixel) {
  return static_cast<std::uint64_t>(pixel.module) << 2 * row_bits | std::uint64_t{pixel.column} << row_bits | pixel.row;
}

struct PixelMatrix {
  int columns, rows;
  IndexRange hot_pixels;
};

/// Where a module's pixels are drawn.
struct PixelPlane {
  Point<float> first;        ///< the centre of pixel (0, 0)
  Point<float> column, row;  ///< mm; the steps to the next of each
  float pitch_u, pitch_v;    ///< mm
  float sigma_u, sigma_v;    ///< mm; the layer's, or 0
  int layer;
};

/// Which pixels there are, and which of them are hot.
template <class Space>
struct PixelMask {
  /// Beyond any frame that has a time. Differences of smaller ones cannot overflow.
  static constexpr std::int64_t frame_limit = std::int64_t{1} << 62;

  View<const PixelMatrix, Space> matrices;      ///< by module
  View<const std::uint64_t, Space> hot_pixels;  ///< their keys, in order

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_valid(const Digit& digit) const {
    const Pixel& pixel = digit.pixel;
    return static_cast<std::uint32_t>(pixel.module) < matrices.size() &&
           pixel.column < matrices(pixel.module).columns && pixel.row < matrices(pixel.module).rows &&
           -frame_limit < digit.frame && digit.frame < frame_limit && digit.charge >= 0 && digit.charge < huge;
  }

  /// For a digit that need not be valid.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_module(const Digit& digit) const {
    const auto module = static_cast<std::uint32_t>(digit.pixel.module);
    prefetch(matrices.data() + (module < matrices.size() ? module : 0));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_hot(const Pixel& pixel) const {
    const IndexRange own = matrices(pixel.module).hot_pixels;
    if (own.empty()) return false;
    const std::uint64_t key = key_of(pixel);
    return hot_pixels(partition_point({own.begin, own.end - 1}, [&](int i) { return hot_pixels(i) < key; })) == key;
  }
};

/// The tables of a valid Geometry, on the host.
struct PixelTables {
  std::vector<PixelMatrix> matrices;
  std::vector<PixelPlane> planes;
  std::vector<std::uint64_t> hot_pixels;

  [[gnu::cold]] explicit PixelTables(const Geometry& geometry) {
    for (const Module& module : geometry.modules) {
      const Layer& layer = geometry.layers[module.layer];
      matrices.push_back({module.columns(), module.rows(), {}});
      const auto scaled = [](const std::array<float, 3>& p, float by) {
        return Point<float>{by * p[0], by * p[1], by * p[2]};
      };
      planes.push_back(
          {scaled(module.point_at(module.pitch_u / 2 - module.half_u, module.pitch_v / 2 - module.half_v), 1),
           scaled(module.u, module.pitch_u), scaled(module.v, module.pitch_v), module.pitch_u, module.pitch_v,
           layer.sigma_u, layer.sigma_v, module.layer});
    }
    std::vector<Pixel> sorted = geometry.hot_pixels;
    std::sort(sorted.begin(), sorted.end());
    for (const Pixel& pixel : sorted) {
      IndexRange& range = matrices[pixel.module].hot_pixels;
      const int index = static_cast<int>(hot_pixels.size());
      range = {range.empty() ? index : range.begin, index + 1};
      hot_pixels.push_back(key_of(pixel));
    }
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

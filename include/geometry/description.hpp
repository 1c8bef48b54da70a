#pragma once

#include <cstdint>
#include <geometry/maps.hpp>
#include <geometry/module.hpp>
#include <string>
#include <vector>

/// Units are mm, GeV, T, ns and rad throughout.
namespace trellis {

/// Bit i stands for layer i.
using LayerMask = std::uint64_t;
inline constexpr int max_layers = 64;  ///< the bits of a LayerMask
inline constexpr LayerMask all_layers = ~LayerMask{0};
inline constexpr int max_passives = 256;  ///< cylinders, and as many other surfaces; each costs every track a test
/// The largest |frame_offset|. The Unix epoch fits, and so does the difference of two such times in 64 bits.
inline constexpr double latest_time = 4e18;  // ns
/// The largest |slope| of the beam. Tracks are measured about the z axis, which must be near the beam's direction.
inline constexpr float steepest_beam = 0.1F;

/// The curvature of a track of 1 GeV in 1 T.
inline constexpr float curvature_constant = 0.299792458e-3F;  // GeV / (T mm)

constexpr LayerMask layer_bit(int layer) { return LayerMask{1} << layer; }
constexpr bool has_layer(LayerMask mask, int layer) { return ((mask >> layer) & 1U) != 0; }

/// A barrel lies about the z axis, and a disk across it.
enum class LayerKind { barrel, disk };

/// A part of a layer that gives no hits. It wraps through +-pi if phi_min > phi_max.
struct DeadRegion {
  float phi_min = 0, phi_max = 0;
  float z_min = 0, z_max = 0;  ///< both 0 for any z, as on a disk
  float r_min = 0, r_max = 0;  ///< both 0 for any radius, as on a barrel
};

/// A barrel or a disk: the sensors that the search treats as one surface. Lengths are in mm.
struct Layer {
  LayerKind kind = LayerKind::barrel;
  float position = 0;                                ///< nominal radius of a barrel, or z of a disk
  float r_min = 0, r_max = 0, z_min = 0, z_max = 0;  ///< envelope of the sensors
  float x_over_x0 = 0;                               ///< material at normal incidence
  float g_per_cm2 = 0;                               ///< the same material as mass; 0 assumes silicon
  float sigma_u = 0, sigma_v = 0;                    ///< resolution of hits that bring none of their own
  double frame_length = 1;                           ///< ns
  double frame_offset = 0;                           ///< ns; the start of frame 0, within +-latest_time
  double time_error = 0;                             ///< ns; widens every frame on both sides
  float alignment_error = 0;                         ///< added in quadrature to both resolutions
  std::vector<DeadRegion> dead{};
};

/// An endless cylinder of material without sensors, such as the beam pipe.
struct Passive {
  float radius = 0;
  float x_over_x0 = 0;
  float g_per_cm2 = 0;  ///< 0 assumes silicon
};

/// A disk, a cone or a cylinder of material without sensors: a straight line in z and r, turned about the z axis.
struct PassiveSurface {
  float z_start = 0, r_start = 0;
  float z_end = 0, r_end = 0;
  float x_over_x0 = 0;  ///< at normal incidence
  float g_per_cm2 = 0;  ///< 0 assumes silicon
};

/// The luminous region. It is centred on (x, y, z), and at z' the beam passes through x + slope_x (z' - z).
struct Beam {
  float x = 0, y = 0;
  float sigma_xy = 0, sigma_z = 0;
  float z = 0;
  float slope_x = 0, slope_y = 0;
};

/// The numbers of a detector. Layers come as barrels outward, then disks at +z outward, then disks at -z outward.
/// A disk at z = 0 counts with those at -z.
struct Geometry {
  std::string name{};
  float bz = 0;
  Beam beam{};
  std::vector<Passive> passives{};
  std::vector<Layer> layers{};
  FieldMap field_map{};        ///< optional; `bz` then only sizes the search for roads
  MaterialMap material_map{};  ///< optional; for MaterialMode::map
  std::vector<PassiveSurface> passive_surfaces{};
  std::vector<Module> modules{};    ///< optional; the sensors of the layers
  std::vector<Pixel> hot_pixels{};  ///< their digits are left out
};

/// The numbers of barrels, of disks at +z and of disks at -z.
struct LayerCounts {
  int barrels = 0, forward_disks = 0, backward_disks = 0;
};

inline LayerCounts count_layers(const Geometry& geometry) {
  LayerCounts counts;
  for (const Layer& layer : geometry.layers) {
    ++(layer.kind == LayerKind::barrel ? counts.barrels
       : layer.position > 0            ? counts.forward_disks
                                       : counts.backward_disks);
  }
  return counts;
}

}  // namespace trellis

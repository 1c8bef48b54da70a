#pragma once

#include <algorithm>
#include <cmath>
#include <tracking/propagation/layout.hpp>
#include <tracking/settings.hpp>
#include <vector>

namespace trellis::detail {

/// Where an ideal track from the beam crosses a surface.
struct RayCrossing {
  int surface;
  float arc;
  float coordinate;  ///< z on a cylinder, r on a disk
  float path;        ///< in units of the thickness
};

/// A Layout on the host, and what ideal tracks from the luminous region tell about it. It stands in for tables of cuts.
class Survey {
 public:
  [[gnu::cold]] Survey(const Geometry& geometry, const FitSettings& fit) {
    // Below this field the sagitta of a soft track drowns in its scattering.
    constexpr float weakest_field = 1e-3F;  // T
    constexpr float stiffest = 0.1F;        // 1/GeV: the curvature of two or three hits is never trusted beyond this
    const LayerCounts counts = count_layers(geometry);
    const bool bends = std::abs(geometry.bz) >= weakest_field;
    numbers_.layers = static_cast<int>(geometry.layers.size());
    numbers_.barrels = counts.barrels;
    numbers_.forward_disks = counts.forward_disks;
    numbers_.beam = geometry.beam;
    numbers_.bend = bends ? -curvature_constant * geometry.bz : 0;
    numbers_.per_bend = bends ? 1 / numbers_.bend : 0;
    numbers_.least_inverse_pt = bends ? stiffest : 1 / fit.nominal_pt;
    numbers_.mass = fit.mass;
    require(fit.material != MaterialMode::map || !geometry.material_map.cells.empty(),
            "setting fit.material is 'map', but the detector has no material map");
    const FieldMap& field = geometry.field_map;
    numbers_.field = {{}, field.axes, field.cylindrical, geometry.beam.x, geometry.beam.y};
    if (bends) tesla_ = field.tesla;
    numbers_.material = {{}, geometry.material_map.r, geometry.material_map.z};
    if (fit.material == MaterialMode::map) material_ = geometry.material_map.cells;
    const float material = fit.material == MaterialMode::none ? 0 : 1;
    for (const Layer& layer : geometry.layers) add(layer, material);
    for (const Passive& passive : geometry.passives) {
      surfaces_.push_back(with_material({{.position = passive.radius, .low = -huge, .high = huge}}, passive, material));
    }
    rank_cylinders();
    weigh_upstream();
  }

  [[nodiscard]] const std::vector<Surface>& surfaces() const { return surfaces_; }
  /// The Layout without its arrays.
  [[nodiscard]] const Layout& numbers() const { return numbers_; }
  /// Layers that one dead region covers whole.
  [[nodiscard]] LayerMask dead_layers() const { return dead_layers_; }

  /// The Layout, with each array put by `place(vector)` where kernels can read it.
  template <class Place>
  Layout layout(Place place) const {
    Layout layout = numbers_;
    layout.surfaces = place(surfaces_);
    layout.cylinders = place(cylinders_);
    layout.dead = place(dead_);
    layout.field.tesla = place(tesla_);
    layout.material.cells = place(material_);
    return layout;
  }

  /// Calls `visit(crossings, tan_lambda)` for tracks of one curvature, fanned out in eta from along the luminous
  /// region.
  template <class Visit>
  void for_each_ray(float curvature, Visit visit) const {
    constexpr int eta_steps = 125;
    constexpr float eta_step = 0.04F;
    std::vector<RayCrossing> crossings;
    for (const float sigmas : {-3.5F, -1.5F, 0.F, 1.5F, 3.5F}) {
      for (int step = -eta_steps; step < eta_steps; ++step) {
        const float tan_lambda = std::sinh((static_cast<float>(step) + 0.5F) * eta_step);
        shoot(sigmas * numbers_.beam.sigma_z, tan_lambda, curvature, crossings);
        visit(crossings, tan_lambda);
      }
    }
  }

 private:
  template <class Body>
  static Surface with_material(Surface surface, const Body& body, float scale) {
    surface.x_over_x0 = scale * body.x_over_x0;
    surface.thickness = highland_thickness(surface.x_over_x0);
    surface.g_per_cm2 = scale * (body.g_per_cm2 > 0 ? body.g_per_cm2 : body.x_over_x0 * silicon_radiation_length);
    return surface;
  }

  void add(const Layer& layer, float material) {
    constexpr double latest_time = 4e18;   // ns; half the range of 64 bits
    constexpr double latest_frame = 7e16;  // leaves six bits of a key for the layer
    const bool disk = layer.kind == LayerKind::disk;
    const float offset = std::hypot(numbers_.beam.x, numbers_.beam.y);
    const int first_dead = static_cast<int>(dead_.size());
    for (const DeadRegion& region : layer.dead) {
      dead_.push_back(region);
      if (region.phi_max - region.phi_min > 1.999F * pi && region.z_min <= layer.z_min && region.z_max >= layer.z_max) {
        dead_layers_ |= layer_bit(static_cast<int>(surfaces_.size()));
      }
    }
    const float sigma_u = std::max(layer.sigma_u, finest_resolution),
                sigma_v = std::max(layer.sigma_v, finest_resolution);
    Surface surface{{.position = layer.position,
                     .depth = disk ? std::max(layer.z_max - layer.position, layer.position - layer.z_min)
                                   : std::max(layer.r_max - layer.position, layer.position - layer.r_min),
                     .low = disk ? layer.r_min : layer.z_min,
                     .high = disk ? layer.r_max : layer.z_max,
                     .flat = disk ? 1.F : 0.F,
                     .hit_variance = square(std::max(sigma_u, sigma_v)) + square(layer.alignment_error),
                     .sigma_u = sigma_u,
                     .sigma_v = sigma_v,
                     .alignment_error = layer.alignment_error,
                     .r_min = layer.r_min - offset,
                     .r_max = layer.r_max + offset}};
    if (surface.depth > 0) numbers_.overlapping |= layer_bit(static_cast<int>(surfaces_.size()));
    surface.frame_limit = static_cast<float>(std::min(latest_frame, latest_time / layer.frame_length));
    surface.dead = {first_dead, static_cast<int>(dead_.size())};
    surfaces_.push_back(with_material(surface, layer, material));
  }

  void rank_cylinders() {
    for (int i = 0; i < std::ssize(surfaces_); ++i) {
      if (!surfaces_[i].is_disk()) cylinders_.push_back(i);
    }
    std::ranges::stable_sort(cylinders_, {}, [&](int i) { return surfaces_[i].position; });
    for (int rank = 0; rank < std::ssize(cylinders_); ++rank) {
      Surface& surface = surfaces_[cylinders_[rank]];
      surface.rank = rank;
      if (rank > 0) surface.inside = cylinders_[rank - 1];
      if (rank + 1 < std::ssize(cylinders_)) surface.outside = cylinders_[rank + 1];
    }
  }

  void weigh_upstream() {
    std::vector<float> rays(surfaces_.size(), 1);
    for (Surface& surface : surfaces_) surface.upstream = surface.thickness;
    for_each_ray(0, [&](const std::vector<RayCrossing>& crossings, float tan_lambda) {
      float blur = 0;
      for (const RayCrossing& crossing : crossings) {
        Surface& surface = surfaces_[crossing.surface];
        blur += surface.thickness * crossing.path * square(crossing.arc);
        surface.upstream += blur / (square(crossing.arc) * surface.typical_path(1 + square(tan_lambda)));
        rays[crossing.surface] += 1;
      }
    });
    for (std::size_t i = 0; i < surfaces_.size(); ++i) surfaces_[i].upstream /= rays[i];
  }

  [[gnu::cold]] void shoot(float z0, float tan_lambda, float curvature, std::vector<RayCrossing>& crossings) const {
    constexpr float steepest = 0.99F;  // sine of the incidence beyond which a ray counts as curled up
    const float secant = std::hypot(1.F, tan_lambda);
    crossings.clear();
    for (int i = 0; i < std::ssize(surfaces_); ++i) {
      const Surface& surface = surfaces_[i];
      RayCrossing crossing{i, 0, 0, secant};
      if (surface.is_disk()) {
        crossing.arc = (surface.position - z0) / tan_lambda;
        if (crossing.arc <= 0 || curvature * crossing.arc / 2 > std::asin(steepest)) continue;
        crossing.coordinate = crossing.arc * sin_ratio(curvature * crossing.arc / 2);
        crossing.path = secant / std::abs(tan_lambda);
      } else {
        if (curvature * surface.position / 2 > steepest) continue;
        crossing.arc = surface.position * asin_ratio(curvature * surface.position / 2);
        crossing.coordinate = z0 + tan_lambda * crossing.arc;
      }
      if (surface.low <= crossing.coordinate && crossing.coordinate <= surface.high) crossings.push_back(crossing);
    }
    std::ranges::stable_sort(crossings, {}, &RayCrossing::arc);
  }

  Layout numbers_;
  std::vector<Surface> surfaces_;
  std::vector<int> cylinders_;
  std::vector<DeadRegion> dead_;
  std::vector<std::array<float, 3>> tesla_;
  std::vector<MaterialCell> material_;
  LayerMask dead_layers_ = 0;
};

}  // namespace trellis::detail

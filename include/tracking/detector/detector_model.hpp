#pragma once

#include <algorithm>
#include <cmath>
#include <tracking/detector/acceptance_scan.hpp>
#include <tracking/detector/detector_view.hpp>
#include <tracking/detector/module_plane.hpp>
#include <tracking/detector/module_tables.hpp>
#include <tracking/detector/telescope.hpp>
#include <tracking/settings.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The tables of a DetectorView, worked out from a Geometry and kept on the host.
class DetectorModel {
 public:
  [[gnu::cold]] DetectorModel(const Geometry& given, const FitSettings& fit, const Shear& shear = {}) {
    require(fit.material != MaterialMode::map || !shear.is_used(), "a telescope cannot use a material map");
    const Geometry geometry = shear.is_used() ? sheared(given, shear) : given;
    require(fit.material != MaterialMode::map || !geometry.material_map.cells.empty(),
            "setting fit.material is 'map', but the detector has no material map");
    const LayerCounts counts = count_layers(geometry);
    constants_ = {.layers = static_cast<int>(geometry.layers.size()),
                  .barrels = counts.barrels,
                  .forward_disks = counts.forward_disks,
                  .beam = geometry.beam,
                  .shear = shear,
                  .model = track_model(geometry.bz, fit, shear)};
    if (constants_.model.has_field()) {
      field_ = {.cylindrical = geometry.field_map.cylindrical, .axes = geometry.field_map.axes};
      for (const auto& [x, y, z] : geometry.field_map.tesla) field_nodes_.push_back({{x, y, z}, 0});
    }
    if (fit.material == MaterialMode::map) material_ = geometry.material_map;
    const float material_scale = fit.material == MaterialMode::none ? 0 : 1;
    for (const Layer& layer : geometry.layers)
      surfaces_.push_back(with_material(surface_of(layer), layer, material_scale));
    for (const Passive& passive : geometry.passives) {
      const Surface endless{{.position = passive.radius, .low = -huge, .high = huge}};
      surfaces_.push_back(with_material(endless, passive, material_scale));
    }
    for (const PassiveSurface& passive : geometry.passive_surfaces) {
      const Service shape{.z = passive.z_start,
                          .r = passive.r_start,
                          .dz = passive.z_end - passive.z_start,
                          .dr = passive.r_end - passive.r_start};
      services_.push_back(with_material(shape, passive, material_scale));
    }
    for (int layer = 0; layer < constants_.layers; ++layer) {
      constants_.resolution = std::min(constants_.resolution, std::sqrt(surfaces_[layer].hit_variance));
      constants_.outer_radius = std::max(constants_.outer_radius, surfaces_[layer].r_max);
      if (surfaces_[layer].is_disk()) constants_.disk_depth = std::max(constants_.disk_depth, surfaces_[layer].depth);
      if (surfaces_[layer].depth > 0) constants_.overlapping |= layer_bit(layer);
    }
    for (int layer = 0; layer < constants_.layers; ++layer) {
      if (is_last(geometry.layers[layer], geometry.layers)) constants_.last_layers |= layer_bit(layer);
    }
    rank_cylinders();
    disk_positions_.assign(constants_.disks() + view_padding, huge);
    for (int rank = 0; rank < constants_.disks(); ++rank) {
      Surface& disk = surfaces_[constants_.disk_of_rank(rank)];
      disk.rank = rank;
      disk_positions_[rank] = disk.position;
    }
    find_gaps();
    weigh_upstream_material();
    estimate_z0_error();
    add_modules(given.modules);
    add_dead_areas(geometry.layers, given.modules);
    module_tables_ = {geometry, given.modules, shear};
  }

  [[nodiscard]] const std::vector<Surface>& surfaces() const { return surfaces_; }
  [[nodiscard]] const std::vector<Service>& services() const { return services_; }
  [[nodiscard]] const std::vector<ModulePlane>& modules() const { return modules_; }
  [[nodiscard]] const ModuleTables& module_tables() const { return module_tables_; }
  [[nodiscard]] const DetectorConstants& constants() const { return constants_; }
  /// Layers that one dead region covers whole, or whose modules are all dead.
  [[nodiscard]] LayerMask dead_layers() const { return dead_layers_; }

  /// `place(vector)` gives a View of each table in the space. Those of the modules are large, and left out.
  template <class Space, class Place>
  [[nodiscard]] DetectorView<Space> view(Place place) const {
    DetectorView<Space> detector{constants_};
    detector.surfaces = place(surfaces_);
    detector.cylinders = place(cylinders_);
    detector.services = place(services_);
    detector.disk_positions = place(disk_positions_);
    detector.dead_areas = {place(dead_areas_.first_of_sector), place(dead_areas_.table)};
    detector.field = FieldGrid<Space>::of(field_, place(field_nodes_), constants_.beam);
    detector.material = {.cells = place(material_.cells), .r = material_.r, .z = material_.z};
    return detector;
  }

 private:
  static TrackModel track_model(float bz, const FitSettings& fit, const Shear& shear) {
    constexpr float least_inverse_pt = 0.1F;  // 1/GeV; two or three hits never prove a track stiffer than this
    // A test beam has no pT to speak of, so the nominal one is its momentum.
    if (shear.is_used())
      return {.least_inverse_pt = std::hypot(1.F, 1 / shear.slope) / fit.nominal_pt, .mass = fit.mass};
    if (std::abs(bz) < weakest_field) return {.least_inverse_pt = 1 / fit.nominal_pt, .mass = fit.mass};
    const float curvature_per_qopt = -curvature_constant * bz;
    return {.curvature_per_qopt = curvature_per_qopt,
            .qopt_per_curvature = 1 / curvature_per_qopt,
            .least_inverse_pt = least_inverse_pt,
            .mass = fit.mass};
  }

  /// Whether no layer reaches further out than a barrel, or further along the beam than a disk.
  [[nodiscard]] bool is_last(const Layer& layer, std::span<const Layer> all) const {
    return std::ranges::none_of(all, [&](const Layer& other) {
      if (layer.kind != LayerKind::disk) return other.r_max > layer.r_max;
      return layer.position > constants_.beam.z ? other.z_max > layer.z_max : other.z_min < layer.z_min;
    });
  }

  template <class Shape, class Body>
  static Shape with_material(Shape surface, const Body& body, float scale) {
    surface.x_over_x0 = scale * body.x_over_x0;
    surface.effective_x_over_x0 = highland_thickness(surface.x_over_x0);
    surface.g_per_cm2 = scale * (body.g_per_cm2 > 0 ? body.g_per_cm2 : body.x_over_x0 * silicon_radiation_length);
    return surface;
  }

  [[nodiscard]] Surface surface_of(const Layer& layer) const {
    constexpr double largest_frame = 7e16;  // leaves six bits of a 64-bit key for the layer
    const bool disk = layer.kind == LayerKind::disk;
    const float beam_offset = std::hypot(constants_.beam.x, constants_.beam.y);
    const float sigma_u = std::max(layer.sigma_u, finest_resolution),
                sigma_v = std::max(layer.sigma_v, finest_resolution);
    Surface surface{{.position = layer.position,
                     .depth = disk ? std::max(layer.z_max - layer.position, layer.position - layer.z_min)
                                   : std::max(layer.r_max - layer.position, layer.position - layer.r_min),
                     .low = disk ? layer.r_min : layer.z_min,
                     .high = disk ? layer.r_max : layer.z_max,
                     .disk = disk ? 1.F : 0.F,
                     .hit_variance = square(std::max(sigma_u, sigma_v)) + square(layer.alignment_error),
                     .sigma_u = sigma_u,
                     .sigma_v = sigma_v,
                     .alignment_error = layer.alignment_error,
                     .r_min = std::max(layer.r_min - beam_offset, finest_resolution),
                     .r_max = layer.r_max + beam_offset}};
    const auto frame_at = [&](double time) {
      return static_cast<float>(
          std::clamp((time - layer.frame_offset) / layer.frame_length, -largest_frame, largest_frame));
    };
    surface.shift = constants_.shear.shift_at(layer.position);
    surface.lowest_frame = frame_at(-latest_time);
    surface.highest_frame = frame_at(latest_time);
    return surface;
  }

  static bool covers(const DeadRegion& region, const Layer& layer) {
    constexpr float whole_circle = 1.999F * pi;  // rad; allows for a rounded pi
    const auto spans = [](float low, float high, float own_low, float own_high) {
      return (low == 0 && high == 0) || (low <= own_low && high >= own_high);
    };
    return region.phi_max - region.phi_min > whole_circle &&
           spans(region.z_min, region.z_max, layer.z_min, layer.z_max) &&
           spans(region.r_min, region.r_max, layer.r_min, layer.r_max);
  }

  void add_dead_areas(const std::vector<Layer>& layers, const std::vector<Module>& modules) {
    std::vector<std::vector<DeadRegion>> regions(layers.size());
    for (std::size_t i = 0; i < layers.size(); ++i) regions[i] = layers[i].dead;
    LayerMask with_live_modules = 0;
    for (const Module& module : modules) {
      if (module.dead) regions[module.layer].push_back(dead_region_of(module, layers[module.layer].kind));
      if (!module.dead) with_live_modules |= layer_bit(module.layer);
    }
    for (int layer = 0; layer < constants_.layers; ++layer) {
      surfaces_[layer].has_dead_area = !regions[layer].empty();
      if (std::ranges::any_of(layers[layer].dead,
                              [&](const DeadRegion& region) { return covers(region, layers[layer]); }) ||
          (!surfaces_[layer].modules.empty() && !has_layer(with_live_modules, layer)))
        dead_layers_ |= layer_bit(layer);
    }
    dead_areas_ = DeadAreaTables::of(regions);
  }

  void add_modules(const std::vector<Module>& modules) {
    modules_.reserve(modules.size());
    for (const Module& module : modules) {
      IndexRange& range = surfaces_[module.layer].modules;
      const int index = static_cast<int>(modules_.size());
      range = {range.empty() ? index : range.begin, index + 1};
      modules_.push_back(ModulePlane::of(module, constants_.shear));
    }
  }

  void rank_cylinders() {
    const auto radius = [&](int i) { return surfaces_[i].position; };
    for (int i = 0; i < std::ssize(surfaces_); ++i) {
      if (!surfaces_[i].is_disk()) cylinders_.insert(std::ranges::upper_bound(cylinders_, radius(i), {}, radius), i);
    }
    for (const Surface& layer : std::span{surfaces_}.first(constants_.layers))
      constants_.inner_radius = std::min(constants_.inner_radius, layer.is_disk() ? layer.low : layer.position);
    for (int rank = 0; rank < std::ssize(cylinders_); ++rank) {
      Surface& surface = surfaces_[cylinders_[rank]];
      surface.rank = rank;
      if (rank > 0 && radius(cylinders_[rank - 1]) >= constants_.inner_radius) surface.inside = cylinders_[rank - 1];
      if (rank + 1 < std::ssize(cylinders_)) surface.outside = cylinders_[rank + 1];
      for (const int outer : std::span{cylinders_}.subspan(rank + 1)) {
        surface.outer_low = std::min(surface.outer_low, surfaces_[outer].low);
        surface.outer_high = std::max(surface.outer_high, surfaces_[outer].high);
      }
    }
  }

  /// A gap is wide if a layer lies many times as far out as the one before it.
  void find_gaps() {
    constexpr float wide_gap = 4;  // a ratio; the few hits on one side then say little about the other
    const int barrels = constants_.barrels;
    for (int layer = 1; layer < constants_.layers; ++layer) {
      const Surface& own = surfaces_[layer];
      const bool is_first_disk = layer == barrels || layer == barrels + constants_.forward_disks;
      if (is_first_disk && barrels == 0) continue;
      const int before = is_first_disk ? barrels - 1 : layer - 1;
      if ((is_first_disk ? own.high : std::abs(own.position)) <= wide_gap * std::abs(surfaces_[before].position))
        continue;
      constants_.before_gap |= layer_bit(before);
      constants_.beyond_gap |= layer_bit(layer);
    }
  }

  /// From the best resolution, the scattering up to the first layer, and the width of the beam.
  void estimate_z0_error() {
    constexpr float soft_pt = 0.5F;  // GeV; about the mean
    constexpr float lever = 1.5F;  // by which the first two layers enlarge a hit's error, and a slope the beam's width
    const float scattering =
        scattering_variance_per_x0(1 / square(soft_pt), pion_mass) * surfaces_[0].upstream_x_over_x0;
    constants_.z0_error = std::sqrt(square(lever) * (square(constants_.resolution) + square(constants_.beam.sigma_xy)) +
                                    scattering * square(constants_.inner_radius));
  }

  /// A scatterer moves a track's origin in proportion to its distance from the beam. The mean is over straight rays.
  void weigh_upstream_material() {
    std::vector<float> rays(surfaces_.size(), 1);
    for (Surface& surface : surfaces_) surface.upstream_x_over_x0 = surface.effective_x_over_x0;
    scan_acceptance(surfaces_, services_, constants_.beam, 0, [&](const Ray& ray) {
      float moment = 0;  // the sum of thickness times arc^2
      for (const RayCrossing& crossing : ray.crossings) {
        moment += crossing.effective_x_over_x0 * crossing.path * square(crossing.arc);
        if (crossing.surface == RayCrossing::service) continue;
        Surface& surface = surfaces_[crossing.surface];
        surface.upstream_x_over_x0 +=
            moment / (square(crossing.arc) * surface.typical_path(1 + square(ray.tan_lambda)));
        rays[crossing.surface] += 1;
      }
    });
    for (std::size_t i = 0; i < surfaces_.size(); ++i) surfaces_[i].upstream_x_over_x0 /= rays[i];
  }

  DetectorConstants constants_;
  std::vector<Surface> surfaces_;
  std::vector<int> cylinders_;
  std::vector<Service> services_;
  std::vector<ModulePlane> modules_;
  ModuleTables module_tables_;
  std::vector<float> disk_positions_;
  DeadAreaTables dead_areas_;
  FieldMap field_;  ///< without its values
  std::vector<FieldNode<float>> field_nodes_;
  MaterialMap material_;
  LayerMask dead_layers_ = 0;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

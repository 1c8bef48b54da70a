#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <io/id_set.hpp>
#include <io/limits.hpp>
#include <io/sample_formats.hpp>

namespace trellis::io {
namespace {

// The margin around a layer's envelope is generous: it is meant to catch wrong units and wrong layer numbers.
constexpr double margin_fraction = 0.1, margin_mm = 1, margin_sigmas = 10;

bool lies_on(const Module& module, const Hit& hit, const Layer& layer) {
  const auto [u, v, height] = module.local({hit.x, hit.y, hit.z});
  const auto margin = [](double half, double sigma) {
    return margin_mm + margin_fraction * half + margin_sigmas * sigma;
  };
  return std::abs(u) <= module.half_u + margin(module.half_u, std::max(hit.sigma_u, layer.sigma_u)) &&
         std::abs(v) <= module.half_v + margin(module.half_v, std::max(hit.sigma_v, layer.sigma_v)) &&
         std::abs(height) <= margin(std::min(module.half_u, module.half_v), 0);
}

}  // namespace

double last_frame_of(const Layer& layer) {
  return (limits::time_ns - std::abs(layer.frame_offset)) / layer.frame_length - 1;
}

HitCheck::HitCheck(const Geometry& geometry) : layers_{geometry.layers}, modules_{geometry.modules} {
  for (const Layer& layer : geometry.layers) {
    const double blur = margin_mm + margin_sigmas * std::max(layer.sigma_u, layer.sigma_v);
    const double r_min = std::max(0.0, layer.r_min * (1 - margin_fraction) - blur);
    const double r_max = layer.r_max * (1 + margin_fraction) + blur;
    const double z_margin = blur + margin_fraction * std::max(std::abs(layer.z_min), std::abs(layer.z_max));
    bounds_.push_back({.r2_min = r_min * r_min,
                       .r2_max = r_max * r_max,
                       .z_min = layer.z_min - z_margin,
                       .z_max = layer.z_max + z_margin,
                       .last_frame = last_frame_of(layer)});
  }
}

HitCheck::Fault HitCheck::fault(const Hit& hit) const {
  if (hit.layer < 0 || hit.layer >= std::ssize(bounds_)) return Fault::unknown_layer;
  if (!std::isfinite(double{hit.x} + hit.y + hit.z + hit.alpha + hit.stereo + hit.sigma_u + hit.sigma_v)) {
    return Fault::not_finite;
  }
  if (hit.sigma_u < 0 || hit.sigma_v < 0) return Fault::negative_error;
  const Bounds& bounds = bounds_[hit.layer];
  if (std::abs(static_cast<double>(hit.frame)) > bounds.last_frame) return Fault::frame;
  if (hit.module >= 0) {
    if (hit.module >= std::ssize(modules_)) return Fault::unknown_module;
    if (modules_[hit.module].layer != hit.layer) return Fault::other_layer;
    if (!lies_on(modules_[hit.module], hit, layers_[hit.layer])) return Fault::off_module;
  }
  const double r2 = double{hit.x} * hit.x + double{hit.y} * hit.y;
  const bool near = bounds.r2_min <= r2 && r2 <= bounds.r2_max && bounds.z_min <= hit.z && hit.z <= bounds.z_max;
  return near ? Fault::none : Fault::off_layer;
}

std::string HitCheck::cause(const Hit& hit) const {
  switch (fault(hit)) {
    case Fault::unknown_layer:
      return fmt::format("unknown layer {}; the detector has layers 0 to {}", hit.layer, bounds_.size() - 1);
    case Fault::unknown_module:
      return fmt::format("hit {} names module {}; the detector has {} modules", hit.id, hit.module, modules_.size());
    case Fault::not_finite:
      return fmt::format("hit {} has a number that is not finite", hit.id);
    case Fault::negative_error:
      return fmt::format("hit {} has a negative sigma_u or sigma_v", hit.id);
    case Fault::frame:
      return fmt::format("rof {} lies beyond the limit of {:g} ns", hit.frame, limits::time_ns);
    case Fault::other_layer:
      return fmt::format("hit {} is on layer {}, but its module {} is on layer {}", hit.id, hit.layer,
                         modules_[hit.module].id, modules_[hit.module].layer);
    case Fault::off_module: {
      const Module& module = modules_[hit.module];
      const auto [u, v, height] = module.local({hit.x, hit.y, hit.z});
      return fmt::format(
          "hit {} at u = {:.5g}, v = {:.5g} and {:.3g} above the plane is far off its module {} (half_u {:.5g}, half_v "
          "{:.5g}); lengths must be in mm, and u and v count from the centre",
          hit.id, u, v, height, module.id, module.half_u, module.half_v);
    }
    case Fault::off_layer:
    case Fault::none:
      break;
  }
  const Layer& layer = layers_[hit.layer];
  return fmt::format(
      "hit {} at r = {:.5g}, z = {:.5g} is far off its layer {} (r from {:.5g} to {:.5g}, z from {:.5g} to {:.5g}); "
      "lengths must be in mm, and layers count from 0",
      hit.id, std::hypot(hit.x, hit.y), hit.z, hit.layer, layer.r_min, layer.r_max, layer.z_min, layer.z_max);
}

std::optional<RepeatedId> find_repeated_id(std::span<const Hit> hits) {
  // Most files number their hits in order, which spares the sort.
  if (std::ranges::adjacent_find(hits, std::greater_equal{}, &Hit::id) == hits.end()) return std::nullopt;

  IdSet ids;
  for (const Hit& hit : hits) ids.add(hit.id);
  const std::optional<std::uint64_t> repeated = ids.find_repeat();
  if (!repeated) return std::nullopt;
  const auto first = std::ranges::find(hits, *repeated, &Hit::id);
  const auto second = std::ranges::find(first + 1, hits.end(), *repeated, &Hit::id);
  return RepeatedId{static_cast<std::size_t>(first - hits.begin()), static_cast<std::size_t>(second - hits.begin())};
}

void check_hits(const Geometry& geometry, std::span<const Hit> hits) {
  const HitCheck check{geometry};
  for (const Hit& hit : hits) {
    if (!check.accepts(hit))
      throw std::invalid_argument{fmt::format("row {}: {}", &hit - hits.data(), check.cause(hit))};
  }
  if (const auto rows = find_repeated_id(hits))
    throw std::invalid_argument{fmt::format("rows {} and {} have the same hit_id", rows->first, rows->second)};
}

}  // namespace trellis::io

#include <algorithm>
#include <convert/acts_conditions.hpp>

namespace trellis::acts {
namespace {

/// The value that this share of them lies below. There must be one.
double quantile(std::vector<double> values, double share) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// A standard deviation that tails do not change.
double spread_about(double centre, std::vector<double> values) {
  constexpr double within_one_sigma = 0.683;
  for (double& value : values) value = std::abs(value - centre);
  return quantile(std::move(values), within_one_sigma);
}

/// Exactly 0 unless the values show that it is not: a centred beam and no field are common, and special.
double median_or_zero(const std::vector<double>& values) {
  constexpr double significance = 4;  // errors of a mean; about three of a median
  const double median = quantile(values, 0.5);
  const double error = spread_about(median, values) / std::sqrt(static_cast<double>(values.size()));
  return std::abs(median) > significance * error ? median : 0;
}

/// Whether most leave the z axis more steeply than those of a test beam.
bool fans_out(std::span<const TrueParticle> particles) {
  constexpr double widest_beam = 0.05;  // rad; what the tracker takes in a telescope
  const auto is_steep = [](const TrueParticle& one) {
    return std::hypot(one.px, one.py) > widest_beam * std::abs(one.pz);
  };
  return 2 * std::ranges::count_if(particles, is_steep) > std::ssize(particles);
}

/// Magnets are mostly run at whole tenths of a tesla.
float rounded_field(double bz) {
  constexpr double precision = 0.01;  // relative; scattering and energy loss blur anything finer
  const double tenths = std::round(10 * bz) / 10;
  return static_cast<float>(std::abs(tenths - bz) <= precision * std::abs(bz) ? tenths : std::round(1000 * bz) / 1000);
}

}  // namespace

std::optional<float> measure_field(const LabelledSample& sample, std::span<const Measurement> measurements) {
  std::map<std::uint64_t, const TrueParticle*> charged;
  for (const TrueParticle& particle : sample.particles) {
    if (particle.charge != 0) charged[particle.id] = &particle;
  }
  // A chord of length L leaves a circle at an angle whose sine is curvature * L / 2.
  std::map<std::uint64_t, std::vector<double>> fields_by_particle;
  for (std::size_t i = 0; i < sample.truth.size(); ++i) {
    const auto found = charged.find(sample.truth[i]);
    const std::optional<Point>& crossing = measurements[i].crossing;
    if (found == charged.end() || !crossing) continue;
    const TrueParticle& particle = *found->second;
    const double dx = (*crossing)[0] - particle.x, dy = (*crossing)[1] - particle.y;
    const double bz =
        2 * (particle.py * dx - particle.px * dy) / (curvature_constant * particle.charge * (dx * dx + dy * dy));
    if (std::isfinite(bz)) fields_by_particle[particle.id].push_back(bz);
  }
  if (fields_by_particle.empty()) return std::nullopt;

  // The harder half, which loses the least of its momentum.
  std::vector<double> pts, fields;
  const auto pt_of = [&](std::uint64_t id) { return std::hypot(charged[id]->px, charged[id]->py); };
  pts.reserve(fields_by_particle.size());
  for (const auto& [id, own] : fields_by_particle) pts.push_back(pt_of(id));
  const double least_pt = quantile(pts, 0.5);
  for (const auto& [id, own] : fields_by_particle) {
    if (pt_of(id) >= least_pt) fields.push_back(quantile(own, 0.5));
  }
  return rounded_field(median_or_zero(fields));
}

Beam measure_beam(const LabelledSample& sample) {
  constexpr Beam lhc{.sigma_xy = 0.015F, .sigma_z = 55};  // mm
  constexpr std::size_t enough = 20;                      // collisions; they tell a size to a fifth
  constexpr double farthest = 2;                          // sigmas, for the last of a few collisions
  std::vector<double> xs, ys, zs;
  double widest = 0, longest = 0;
  for (const TrueVertex& collision : sample.vertices) {
    xs.push_back(collision.x);
    ys.push_back(collision.y);
    zs.push_back(collision.z);
    widest = std::max({widest, std::abs(collision.x), std::abs(collision.y)});
    longest = std::max(longest, std::abs(collision.z));
  }
  if (xs.empty()) return lhc;
  // The tracker tells a target from a test beam by its small size.
  const bool has_planes = std::ranges::all_of(sample.geometry.layers, [](const Layer& one) { return one.r_min == 0; });
  const bool has_target = has_planes && fans_out(sample.particles);
  if (xs.size() < enough && !has_target) {
    return {.sigma_xy = std::max(lhc.sigma_xy, static_cast<float>(widest / farthest)),
            .sigma_z = std::max(lhc.sigma_z, static_cast<float>(longest / farthest))};
  }
  const double x = median_or_zero(xs), y = median_or_zero(ys), z = median_or_zero(zs);
  const auto size = [&](double spread) { return std::max(lhc.sigma_xy, static_cast<float>(spread)); };
  return {.x = static_cast<float>(x),
          .y = static_cast<float>(y),
          .sigma_xy = size(std::max(spread_about(x, xs), spread_about(y, ys))),
          .sigma_z = has_planes && !has_target ? lhc.sigma_z : size(spread_about(z, zs)),
          .z = static_cast<float>(z)};
}

std::size_t measure_errors(std::span<Measurement> measurements, const Geometry& geometry, float resolution) {
  std::map<int, std::array<std::vector<double>, 2>> residuals;  // along u and v, by volume
  for (const Measurement& measurement : measurements) {
    const Hit& hit = measurement.hit;
    if (hit.sigma_u > 0 || !measurement.crossing || *measurement.crossing == Point{hit.x, hit.y, hit.z}) continue;
    const auto [x, y, z] = *measurement.crossing;
    const double along = (hit.x - x) * std::cos(hit.alpha) + (hit.y - y) * std::sin(hit.alpha);
    const double left = (hit.y - y) * std::cos(hit.alpha) - (hit.x - x) * std::sin(hit.alpha);
    const bool on_barrel = geometry.layers[hit.layer].kind == LayerKind::barrel;
    auto& [u, v] = residuals[volume_field.of(measurement.surface)];
    u.push_back(on_barrel ? left : along);
    v.push_back(on_barrel ? hit.z - z : left);
  }
  std::map<int, Local> spreads;
  for (const auto& [volume, both] : residuals) spreads[volume] = {spread_about(0, both[0]), spread_about(0, both[1])};

  std::size_t assumed = 0;
  for (Measurement& measurement : measurements) {
    Hit& hit = measurement.hit;
    if (hit.sigma_u > 0) continue;
    const auto [u, v] = spreads[volume_field.of(measurement.surface)];
    const bool known = u > 0 && v > 0;
    hit.sigma_u = known ? static_cast<float>(u) : resolution;
    hit.sigma_v = known ? static_cast<float>(v) : resolution;
    assumed += known ? 0 : 1;
  }
  return assumed;
}

}  // namespace trellis::acts

#include <algorithm>
#include <io/check_argument.hpp>
#include <simulate/digitiser.hpp>
#include <simulate/readout.hpp>

namespace trellis::simulation {
namespace {

/// The share of a cloud of charge that each pixel along one axis collects.
std::vector<std::pair<std::uint16_t, double>> shares_along(double from_edge, double sigma, double pitch, int pixels) {
  constexpr double reach = 4;  // sigmas
  const auto pixel_of = [&](double place) { return std::clamp<double>(std::floor(place / pitch), 0, pixels - 1); };
  const auto below = [&](int edge) { return std::erf((edge * pitch - from_edge) / (sigma * std::numbers::sqrt2)) / 2; };
  std::vector<std::pair<std::uint16_t, double>> shares;
  for (auto pixel = static_cast<int>(pixel_of(from_edge - reach * sigma)); pixel <= pixel_of(from_edge + reach * sigma);
       ++pixel)
    shares.emplace_back(pixel, below(pixel + 1) - below(pixel));
  return shares;
}

}  // namespace

Digitiser::Digitiser(const Geometry& geometry, const SimulationSettings& settings)
    : geometry_{&geometry}, settings_{&settings}, random_{settings.seed, Random::Stream::digits} {
  LayerMask layers = 0;
  for (const Module& module : geometry.modules) {
    if (module.columns() == 0 || module.rows() == 0)
      throw std::invalid_argument{"digits need the pitch_u and pitch_v of module " + std::to_string(module.id)};
    layers |= layer_bit(module.layer);
  }
  for (int layer = 0; layer < std::ssize(geometry.layers); ++layer) {
    check_argument(has_layer(layers, layer), "digits need modules, and layer " + std::to_string(layer) +
                                                 " has none; give a folder with detector.json and modules.csv");
  }
}

bool Digitiser::add(const Hit& hit, const Vector& momentum) {
  constexpr double most_grazing = 0.02;          // cosine; bounds the length of a cluster
  constexpr double clusters_per_thickness = 12;  // of ionisation, each with an exponential charge: a spread of 30%
  const Module& module = geometry_->modules[hit.module];
  const auto [u, v, height] = module.local({hit.x, hit.y, hit.z});
  const Eigen::Vector2d middle{u + module.half_u, v + module.half_v};
  charges_.clear();
  if (momentum.isZero()) {
    const auto pixel_of = [](double place, int pixels) {
      return static_cast<std::uint16_t>(std::clamp<double>(place, 0, pixels - 1));
    };
    charges_[{hit.module, pixel_of(middle.x() / module.pitch_u, module.columns()),
              pixel_of(middle.y() / module.pitch_v, module.rows())}] = 1;
  } else {
    const Vector direction = momentum.normalized(), along_u = to_vector(module.u), along_v = to_vector(module.v);
    const double path = 1 / std::max(std::abs(direction.dot(along_u.cross(along_v))), most_grazing);  // thicknesses
    const Eigen::Vector2d across =
        settings_->thickness * path * Eigen::Vector2d{direction.dot(along_u), direction.dot(along_v)};
    const auto steps = static_cast<int>(std::ceil(clusters_per_thickness * path));
    for (int step = 0; step < steps; ++step)
      diffuse(hit, middle + ((step + 0.5) / steps - 0.5) * across, random_.exponential() * path / steps);
  }
  const std::size_t before = digits_.size();
  for (const auto& [pixel, charge] : charges_) {
    if (charge >= settings_->threshold) digits_.push_back({hit.frame, pixel, static_cast<float>(charge)});
  }
  return digits_.size() > before;
}

/// `place` counts from the module's corner.
void Digitiser::diffuse(const Hit& hit, const Eigen::Vector2d& place, double charge) {
  const Module& module = geometry_->modules[hit.module];
  const auto rows = shares_along(place.y(), settings_->diffusion, module.pitch_v, module.rows());
  for (const auto& [column, of_column] :
       shares_along(place.x(), settings_->diffusion, module.pitch_u, module.columns())) {
    for (const auto& [row, of_row] : rows) charges_[{hit.module, column, row}] += charge * of_column * of_row;
  }
}

void Digitiser::add_hot_pixels(double first_time, double last_time) {
  const auto below = [&](auto count) { return static_cast<int>(random_.uniform() * static_cast<double>(count)); };
  for (int i = 0; i < settings_->hot_pixels; ++i) {
    Pixel pixel{below(geometry_->modules.size())};
    const Module& module = geometry_->modules[pixel.module];
    pixel.column = below(module.columns());
    pixel.row = below(module.rows());
    const Layer& layer = geometry_->layers[module.layer];
    for (auto frame = frame_at(layer, first_time); !module.dead && frame <= frame_at(layer, last_time); ++frame)
      digits_.push_back({frame, pixel, 1});
  }
}

std::vector<Digit> Digitiser::finish() {
  const auto place = [](const Digit& digit) { return std::pair{digit.frame, digit.pixel}; };
  std::ranges::stable_sort(digits_, {}, place);
  std::vector<Digit> distinct;
  for (const Digit& digit : digits_) {
    if (distinct.empty() || place(distinct.back()) != place(digit)) distinct.push_back({digit.frame, digit.pixel});
    if (settings_->charge) distinct.back().charge += digit.charge;
  }
  return distinct;
}

}  // namespace trellis::simulation

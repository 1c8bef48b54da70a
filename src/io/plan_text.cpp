#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <io/plan_text.hpp>

namespace trellis::io {
namespace {

/// Such as "0-2,5".
std::string runs_of(LayerMask layers) {
  std::vector<std::string> runs;
  while (layers != 0) {
    const int first = std::countr_zero(layers), last = first + std::countr_one(layers >> first) - 1;
    runs.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    layers &= ~(all_layers >> (max_layers - 1 - last));
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

std::string table_of(std::span<const DirectionPlan> directions) {
  std::size_t width = std::string_view{"starts on"}.size();
  for (const DirectionPlan& one : directions)
    width = std::max({width, runs_of(one.crossed).size(), runs_of(one.seeding).size(), runs_of(one.starts).size()});
  constexpr auto row = "#   {0:<14}  {1:<{5}}  {2:<{5}}  {3:<{5}}  {4}\n";
  std::string text = fmt::format(row, "eta", "crosses", "seeds on", "starts on", "min_layers", width);
  for (const DirectionPlan& one : directions) {
    const std::string eta =
        one.eta_min == one.eta_max ? "along the beam" : fmt::format("{:5.2f} to {:5.2f}", one.eta_min, one.eta_max);
    text +=
        fmt::format(row, eta, runs_of(one.crossed), runs_of(one.seeding), runs_of(one.starts), one.min_layers, width);
  }
  return text;
}

}  // namespace

std::string format_plan(const Settings& settings, std::span<const PassPlan> plans) {
  std::string text;
  for (std::size_t index = 0; index < plans.size(); ++index) {
    const Pass& pass = settings.passes[index];
    const PassPlan& plan = plans[index];
    text += fmt::format("#\n# passes.{}: ", index);
    if (plan.is_idle) {
      text += "left out; this detector has no layers for it\n";
      continue;
    }
    text += fmt::format("roads of {} layers; most holes: {} in a road, {} in a track\n", pass.road_layers,
                        plan.road_holes, plan.max_holes);
    text += plan.directions.empty() ? "#   only for tracks that are soft or off centre\n" : table_of(plan.directions);
  }
  return text;
}

}  // namespace trellis::io

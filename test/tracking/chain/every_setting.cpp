// Takes its list from describe.hpp, so that a new setting is tested too.
#include <tracking/describe.hpp>
#include <tracking/odd_samples.hpp>

using namespace trellis;
using namespace trellis::test;

namespace {

template <class Value>
std::vector<Value> extremes_of(const Description& description, const Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    return {!value};
  } else if constexpr (std::is_same_v<Value, LayerMask>) {
    return {~value};
  } else if constexpr (std::is_enum_v<Value>) {
    return {static_cast<Value>(static_cast<int>(value) == 0)};
  } else if constexpr (std::is_arithmetic_v<Value>) {
    const auto lowest = static_cast<Value>(description.lowest);
    return {lowest, static_cast<Value>(description.highest), lowest + 1};  // 0 often means "no limit"
  } else {
    return {Value(max_layers, description.highest)};
  }
}

bool same_work(const Result& one, const Result& other) {
  const auto counts = [](const StageCounters& stage) { return std::pair{stage.made, stage.dropped}; };
  const auto verdict = [](const Track& track) { return std::pair{track.score, track.quality}; };
  return identical(one, other) && std::ranges::equal(one.tracks, other.tracks, {}, verdict, verdict) &&
         std::ranges::equal(one.counters.stages, other.counters.stages, {}, counts, counts);
}

/// Adds the name of each setting to `all`, and to `acting` once one of its extremes changes the outcome.
void try_settings(const LabelledSample& sample, Settings settings, std::set<std::string>& all,
                  std::set<std::string>& acting) {
  const Result usual = reconstruct(sample, settings);
  const auto try_section = [&](const std::string& section, auto& values) {
    describe(values, [&]<class Value>(const Description& description, Value& value) {
      const std::string name = *all.insert(section + "." + std::string{description.name}).first;
      const Value original = value;
      for (const auto& extreme : extremes_of(description, original)) {
        value = extreme;
        if (!acting.contains(name) && !same_work(usual, reconstruct(sample, settings))) acting.insert(name);
      }
      value = original;
    });
  };
  try_section("passes", settings.passes[0]);
  for_each_section(settings, try_section);
}

}  // namespace

TEST_CASE("Every setting acts") {
  std::set<std::string> all, acting;
  const SimulationSettings untidy{
      .events = 2, .pile_up = 3, .dn_deta = 25, .max_eta = 1.2, .efficiency = 0.9, .noise = 20};
  try_settings(simulate(Its2::geometry(), untidy), {.passes = {Pass{.min_pt = 0.1F}}}, all, acting);

  // Some act only without a field, in crowded or staggered frames, or together with another.
  Geometry unusual = Its2::geometry();
  unusual.bz = 0;
  for (Layer& layer : unusual.layers) layer.frame_length = 1500;
  unusual.layers[0].frame_offset = 500;
  const LabelledSample sample =
      simulate(unusual, {.events = 24, .rate = 1000, .dn_deta = 8, .max_eta = 1.2, .noise = 5});
  try_settings(sample, {.passes = {Pass{}}, .vertexer = {.crowded_vertices = 1}, .frames = {.min_multiplicity = 1}},
               all, acting);

  const Collision exclusive{{}, 1, {pion(0.12, 0.3, 1), pion(0.12, -0.2, 4, -1)}};
  try_settings(shoot(Its2::geometry(), {exclusive}),
               {.passes = {Pass{.pointing = Pointing::peripheral_vertices}}, .vertexer = {.peripheral_below = 1}}, all,
               acting);

  try_settings(pair_with_one_first_hit(), {.passes = {Pass{.max_holes = 0}}}, all, acting);
  Geometry with_strips = Its2::geometry();
  with_strips.layers[6].sigma_v = 20;
  try_settings(simulate(with_strips, {}), {.passes = {Pass{}}}, all, acting);
  try_settings(kinked_tracks(20, 0.1F), {.passes = passes_for_both_pieces()}, all, acting);
  try_settings(with_patch(simulate(Its2::geometry(), {}), {.hits = 500}), {.passes = {Pass{}}}, all, acting);
  try_settings(simulate(Its2::geometry(), {.dn_deta = 500}),
               {.passes = {Pass{.road_holes = 1, .busy_effort = 0.01F}}, .frames = {.busy_hits = 500}}, all, acting);

  for (const std::string& name : all) {
    CAPTURE(name);
    CHECK(acting.contains(name));
  }
}

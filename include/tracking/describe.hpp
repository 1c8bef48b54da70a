#pragma once

#include <sstream>
#include <string>
#include <string_view>
#include <tracking/settings.hpp>
#include <type_traits>

/// The name, unit, meaning and range of every setting, for validation, configuration files and help.
namespace trellis {

/// The name, unit, meaning and allowed range of one setting.
struct Description {
  std::string_view name, unit, meaning;
  double lowest = 0, highest = 0;  ///< of a number, or of each number in a list
  bool may_be_automatic = false;
};

/// Each `describe` calls `visit(Description, value&)` for every setting of a struct. A value is a bool, an int, a
/// float, a std::vector<float>, a LayerMask, or an enum with `names_of`.
template <class Visit>
void describe(Pass& pass, Visit&& visit) {
  const auto set = [&](auto& value, Description description) { visit(description, value); };
  set(pass.pointing, {"pointing", "", "Where tracks come from. Crowded frames use the luminous region anyway."});
  set(pass.min_pt, {"min_pt", "GeV", "Softest track that the search windows are sized for.", 1e-3, 1e4});
  set(pass.in_crowded_frames, {"in_crowded_frames", "", "Run in crowded frames too."});
  set(pass.displacement, {"displacement", "mm", "Spread of tracks about their origin; 0 for primaries.", 0, 1e4});
  set(pass.seeding_depth, {"seeding_depth", "layers", "Roads lie on this many layers from the beam.", 3, 64});
  set(pass.skipped_depth, {"skipped_depth", "layers", "Roads leave out this many layers from the beam.", 0, 64});
  set(pass.start_depth, {"start_depth", "layers", "How far inside its last seeding layer a road may start.", 0, 64});
  set(pass.road_layers,
      {"road_layers", "layers", "Length of a road, 2 for a pair; the follower adds the rest.", 2, max_road_layers});
  set(pass.road_holes, {"road_holes", "layers", "Most layers that a cell may jump.", 0, 8});
  set(pass.road_holes_below, {"road_holes_below", "layers",
                              "If not 0, allow road_holes only with fewer seeding barrels than this.", 0, max_layers});
  set(pass.doublet_sigmas, {"doublet_sigmas", "", "Margin of a doublet's window, in standard deviations.", 1, 100});
  set(pass.cell_chi2, {"cell_chi2", "", "Largest chi2 of a cell's two kinks.", 1, 1e4});
  set(pass.min_cell_score, {"min_cell_score", "", "Lowest log odds that a cell's third hit belongs to it.", -1e3, 1e3});
  set(pass.min_road_score, {"min_road_score", "", "Lowest log odds of a road that is followed.", -1e3, 1e3});
  set(pass.roads_per_hit, {"roads_per_hit", "", "Most roads that start at one hit; the best are kept.", 1, 8});
  set(pass.max_partners, {"max_partners", "hits", "A window with more hits narrows to stiffer tracks.", 1, 1e9});
  set(pass.busy_effort,
      {"busy_effort", "",
       "Share of max_partners in a busy frame; below 1 the pass points at its seed vertices, and 0 skips it.", 0, 1});
  set(pass.max_holes, {"max_holes", "layers", "Most live layers that a track may cross without a hit.", 0, 64});
  set(pass.layers_per_hole,
      {"layers_per_hole", "layers",
       "Unless this or max_holes is 0, allow at least one hole for so many layers of the longest track.", 0, 64});
  set(pass.min_layers, {"min_layers", "layers",
                        "Fewest layers with a hit; auto is 4, or 3 where a track can cross no more.", 3, 64, true});
  set(pass.min_score, {"min_score", "", "Lowest log odds of a track against a chance alignment.", -1e3, 1e3});
  set(pass.min_pt_by_length, {"min_pt_by_length", "GeV", "Lowest pT on min_layers layers, on one more, ...", 0, 1e4});
  set(pass.inactive_layers, {"inactive_layers", "", "Layers whose hits are ignored; missing them is no hole."});
  set(pass.seeding_layers, {"seeding_layers", "", "Layers that the automaton may use."});
  set(pass.start_layers, {"start_layers", "", "Layers on which a road may have its outermost hit."});
  set(pass.first_layers, {"first_layers", "", "Layers on which a track may have its innermost hit."});
  set(pass.hole_layers, {"hole_layers", "", "Layers on which a track may have a hole."});
  set(pass.seeding_resolution,
      {"seeding_resolution", "mm",
       "Layers that are worse along either axis do not seed, unless seeding_layers lists them.", 0, 1e4});
  set(pass.most_seeding_layers,
      {"most_seeding_layers", "layers", "Directions with more seeding layers are left to other passes.", 2, 64});
  set(pass.mass, {"mass", "GeV", "Sizes scattering and energy loss in the search; 0 for fit.mass.", 0, 100});
}

template <class Visit>
void describe(VertexerSettings& vertexer, Visit&& visit) {
  const auto set = [&](auto& value, Description description) { visit(description, value); };
  set(vertexer.min_pt, {"min_pt", "GeV", "Softest track that makes a line.", 1e-3, 1e4});
  set(vertexer.sampled_hits,
      {"sampled_hits", "hits", "Lines start at about this many hits a frame; 0 at all.", 0, 1e9});
  set(vertexer.min_significance, {"min_significance", "", "Lowest log odds of a seed vertex.", 0, 1e3});
  set(vertexer.crowded_vertices,
      {"crowded_vertices", "", "A frame with more is crowded, unless they are very precise.", 1, 1e6});
  set(vertexer.peripheral_below,
      {"peripheral_below", "vertices", "Frames with fewer get a second, looser search; 0 for none.", 0, 1e6});
  set(vertexer.peripheral_min_pt, {"peripheral_min_pt", "GeV", "Softest track of that search.", 1e-3, 1e4});
}

template <class Visit>
void describe(FollowerSettings& follower, Visit&& visit) {
  const auto set = [&](auto& value, Description description) { visit(description, value); };
  set(follower.hypotheses, {"hypotheses", "", "Branches of one seed alive at a time.", 1, max_hypotheses});
  set(follower.branches_per_layer, {"branches_per_layer", "", "Most hits that one branch tries.", 1, max_hypotheses});
  set(follower.max_chi2, {"max_chi2", "", "Largest chi2 of a hit that is added.", 1, 1e4});
  set(follower.max_consecutive_holes, {"max_consecutive_holes", "layers", "Most holes in a row.", 0, 64});
  set(follower.max_steps, {"max_steps", "layers", "Most layers searched in one direction.", 0, 64});
  set(follower.max_length, {"max_length", "layers", "A track with this many layers grows no further.", 3, 64});
  set(follower.hit_efficiency, {"hit_efficiency", "", "Chance that a live layer gives a hit.", 0.5, 0.99999});
  set(follower.inward, {"inward", "", "Add hits inside the seed."});
  set(follower.outward, {"outward", "", "Add hits outside the seed."});
  set(follower.overlaps, {"overlaps", "", "Add a second hit where sensors overlap."});
}

template <class Visit>
void describe(ResolverSettings& resolver, Visit&& visit) {
  const auto set = [&](auto& value, Description description) { visit(description, value); };
  set(resolver.enabled, {"enabled", "", "Settle shared hits; otherwise every candidate becomes a track."});
  set(resolver.max_shared_hits, {"max_shared_hits", "hits", "Most hits shared with better tracks of a pass.", 0, 64});
  set(resolver.share_first_hit, {"share_first_hit", "", "Let close pairs share their innermost hit."});
  set(resolver.keep_losers, {"keep_losers", "", "Keep candidates that lost their hits, with quality 'duplicate'."});
  set(resolver.join_pieces,
      {"join_pieces", "", "Report the pieces of one particle, such as a looper's turns, as one track."});
}

template <class Visit>
void describe(FitSettings& fit, Visit&& visit) {
  const auto set = [&](auto& value, Description description) { visit(description, value); };
  set(fit.material, {"material", "", "The material that scatters and slows tracks. Only the fit reads a map."});
  set(fit.mass, {"mass", "GeV", "Mass hypothesis.", 1e-4, 100});
  set(fit.retry_heavier, {"retry_heavier", "", "Try a poor fit again as a kaon and as a proton."});
  set(fit.good_chi2, {"good_chi2", "per ndf", "A fit above this is poor.", 0.1, 1e6});
  set(fit.retry_chi2, {"retry_chi2", "per ndf", "A heavier mass is taken if its fit is below this.", 0.1, 1e6});
  set(fit.outlier_chi2,
      {"outlier_chi2", "", "A poor fit loses a hit, or an end, that costs this much a layer.", 1, 1e9});
  set(fit.max_chi2, {"max_chi2", "per ndf", "A track that stays above this is dropped.", 0.1, 1e9});
  set(fit.nominal_pt, {"nominal_pt", "GeV", "Assumed when there is no field to measure pT.", 1e-3, 1e4});
}

template <class Visit>
void describe(VertexSettings& vertices, Visit&& visit) {
  visit(Description{"min_significance", "", "Lowest log odds of a final vertex.", 0, 1e3}, vertices.min_significance);
}

template <class Visit>
void describe(FrameSettings& frames, Visit&& visit) {
  const auto set = [&](auto& value, Description description) { visit(description, value); };
  set(frames.block_hits, {"block_hits", "hits", "Time is cut into independent blocks of about this size.", 1, 1e9});
  set(frames.multiplicity_layer, {"multiplicity_layer", "", "Layer whose hits measure a frame's multiplicity.", 0, 63});
  set(frames.min_multiplicity, {"min_multiplicity", "hits", "Frames with fewer are masked.", 0, 2e9});
  set(frames.max_multiplicity, {"max_multiplicity", "hits", "Frames with more are masked; 0 for no limit.", 0, 2e9});
  set(frames.max_density, {"max_density", "hits per unit of eta and rad",
                           "The hits of a denser patch, such as a shower, are set aside; 0 for no limit.", 0, 1e9});
  set(frames.busy_hits, {"busy_hits", "hits", "A frame with more on a layer is busy, unless it is crowded.", 1, 1e9});
}

/// Calls `visit(name, section&)` for every struct of settings but the passes.
template <class Visit>
void for_each_section(Settings& settings, Visit&& visit) {
  visit("vertexer", settings.vertexer);
  visit("follower", settings.follower);
  visit("resolver", settings.resolver);
  visit("fit", settings.fit);
  visit("vertices", settings.vertices);
  visit("frames", settings.frames);
}

/// Throws std::invalid_argument, naming the setting, if one is impossible.
[[gnu::cold]] inline void validate(Settings settings) {
  const auto check_section = [](const std::string& section, auto& values) {
    describe(values, [&]<class Value>(const Description& description, const Value& value) {
      const auto check = [&](double number) {
        if (description.may_be_automatic && number == automatic) return;
        // The limits are rounded like the value, so that a limit itself is allowed.
        if (number >= static_cast<float>(description.lowest) && number <= static_cast<float>(description.highest))
          return;
        std::ostringstream message;
        message << "setting " << section << '.' << description.name << " is " << number << "; it must be from "
                << description.lowest << " to " << description.highest;
        throw std::invalid_argument(message.str());
      };
      if constexpr (std::is_same_v<Value, int> || std::is_same_v<Value, float>) check(value);
      if constexpr (std::is_same_v<Value, std::vector<float>>) {
        for (const float number : value) check(number);
      }
    });
  };
  for_each_section(settings, check_section);
  for (std::size_t i = 0; i < settings.passes.size(); ++i)
    check_section("passes." + std::to_string(i), settings.passes[i]);
  const FrameSettings& frames = settings.frames;
  detail::require(frames.max_multiplicity == 0 || frames.min_multiplicity <= frames.max_multiplicity,
                  "setting frames.min_multiplicity is above frames.max_multiplicity");
}

}  // namespace trellis

#include <io/health_json.hpp>
#include <nlohmann/json.hpp>
#include <tracking/diagnose.hpp>

namespace trellis::io {
namespace {

using nlohmann::ordered_json;

ordered_json layer_figures(const Geometry& geometry, const Health& health, int layer) {
  const LayerHealth& own = health.layers[layer];
  const RegionHealth whole = own.whole();
  const FrameMatch frames = match_frames(geometry, health, layer);
  ordered_json figures{{"hits", own.hits},
                       {"used", own.used_share()},
                       {"repeated", own.repeated},
                       {"set_aside", own.set_aside},
                       {"crossings", whole.crossings},
                       {"efficiency", whole.efficiency()},
                       {"frame_correlation", frames.correlation},
                       {"frame_shift_ns", frames.shift},
                       {"residuals", whole.pulls[across].count}};
  for (const auto& [name, axis] : {std::pair{"across", across}, std::pair{"height", height}}) {
    figures[name] = {{"residual_mean", whole.residuals[axis].mean()},
                     {"residual_width", whole.residuals[axis].width()},
                     {"pull_mean", whole.pulls[axis].mean()},
                     {"pull_width", whole.pulls[axis].width()}};
  }
  return figures;
}

ordered_json chi2_by_pt(const TrackHealth& tracks) {
  ordered_json bins = ordered_json::array();
  for (int bin = 0; bin < TrackHealth::PtHistogram::bins; ++bin) {
    bins.push_back({{"pt", TrackHealth::PtHistogram::value_at(bin + 0.5)},
                    {"tracks", tracks.chi2[bin].total()},
                    {"median", tracks.chi2[bin].median()}});
  }
  return bins;
}

ordered_json d0_by_phi(const TrackHealth& tracks) {
  ordered_json bins = ordered_json::array();
  for (int sector = 0; sector < TrackHealth::sectors; ++sector) {
    const TrackHealth::D0Histogram d0 = tracks.d0_by_phi()[sector];
    bins.push_back({{"phi", std::numbers::pi * ((2.0 * sector + 1) / TrackHealth::sectors - 1)},
                    {"tracks", d0.total()},
                    {"median", d0.median()}});
  }
  return bins;
}

}  // namespace

ordered_json health_json(const Geometry& geometry, const Counters& counters, const Health& health) {
  ordered_json layers = ordered_json::array(), narrowed = ordered_json::array();
  for (int layer = 0; layer < std::ssize(health.layers); ++layer)
    layers.push_back(layer_figures(geometry, health, layer));
  for (const StageCounters& stage : counters.stages) {
    if (stage.stage == Stage::doublets)
      narrowed.push_back({{"pass", stage.pass}, {"share", counters.narrowed_share(stage.pass)}});
  }
  const BeamOffset offset = beam_offset(health.tracks.d0_by_phi());
  const VertexHealth& vertices = health.vertices;
  return {{"hits_used", health.all_layers().used_share()},
          {"median_pt", health.tracks.pt().median()},
          {"chi2_by_pt", chi2_by_pt(health.tracks)},
          {"d0_by_phi", d0_by_phi(health.tracks)},
          {"median_d0_pull", health.tracks.d0_pulls.median()},
          {"beam_offset", {{"x", offset.x}, {"y", offset.y}, {"error", offset.error}}},
          {"vertices",
           {{"z_mean", vertices.z.mean()},
            {"z_width", vertices.z.width()},
            {"beyond", tally::ratio(static_cast<double>(vertices.beyond), static_cast<double>(vertices.z.count))}}},
          {"narrowed", narrowed},
          {"layers", layers}};
}

}  // namespace trellis::io

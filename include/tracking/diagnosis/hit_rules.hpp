#pragma once

#include <numbers>
#include <tracking/diagnosis/evidence.hpp>

/// Hits that are missing, or too many to search.
namespace trellis::detail {

/// Whether primaries cross a region and almost never have a hit there.
inline bool is_silent(const RegionHealth& region) {
  constexpr std::int64_t fewest_crossings = 15;
  constexpr double largest_efficiency = 0.15;
  return region.crossings >= fewest_crossings && region.efficiency() < largest_efficiency;
}

inline std::string silent_layers(const Evidence& run) {
  LayerMask ignored = all_layers, silent = 0, unmatched = 0, partly_silent = 0;
  for (const Pass& pass : run.settings.passes) ignored &= pass.inactive_layers;
  std::string part;
  for (int layer = 0; layer < std::ssize(run.health.layers); ++layer) {
    const LayerHealth& own = run.health.layers[layer];
    if (has_layer(ignored, layer)) continue;
    if (is_silent(own.whole())) {
      (own.hits > own.whole().crossings ? unmatched : silent) |= layer_bit(layer);
      continue;
    }
    for (int sector = 0; sector < LayerHealth::sectors; ++sector) {
      const RegionHealth &lower = own.regions[sector], &upper = own.regions[sector + LayerHealth::sectors];
      RegionHealth both = lower;
      both += upper;
      const RegionHealth& region = is_silent(both) ? both : is_silent(lower) ? lower : upper;
      if (!is_silent(region)) continue;
      constexpr double width = 2 * std::numbers::pi / LayerHealth::sectors;
      const double phi = sector * width - std::numbers::pi;
      if (partly_silent == 0) {
        part = sentence("%.0f of %.0f sampled tracks have a hit on layer %.0f at phi = %.2f to %.2f", region.with_hit,
                        region.crossings, layer, phi, phi + width);
      }
      partly_silent |= layer_bit(layer);
    }
  }
  if (silent != 0) return "tracks cross " + layer_list(silent) + ", where the sensors are silent; declare them dead";
  if (unmatched != 0) {
    return "tracks cross " + layer_list(unmatched) +
           " but match none of the hits there; check their alignment, their numbering and their rof_offset_ns";
  }
  if (partly_silent == 0) return {};
  return "a region of " + layer_list(partly_silent) + " is silent: " + part + "; declare it dead";
}

/// The first pass for primaries should narrow no window. Later ones go for softer tracks, and narrow many as a matter
/// of course. Returns the first that narrows more than that, or -1.
inline int overloaded_pass(const Evidence& run) {
  constexpr double of_first = 0.02, of_later = 0.62;  // beyond these, about 2% of the primaries are lost
  constexpr float softest = 0.1F;                     // GeV; a pass for softer tracks takes what it can get
  double largest_share = of_first;
  for (int index = 0; index < std::ssize(run.settings.passes); ++index) {
    const Pass& pass = run.settings.passes[index];
    if (pass.displacement > 0 || pass.min_pt < softest) continue;
    if (run.counters.narrowed_share(index) > std::exchange(largest_share, of_later)) return index;
  }
  return -1;
}

inline std::string occupancy(const Evidence& run) {
  constexpr std::int64_t fewest_vertices = 5;
  constexpr double longest_beam = 3;  // in widths of the vertices
  const int pass = overloaded_pass(run);
  if (pass < 0) return {};
  const std::string loss =
      sentence("the occupancy cut %.0f%% of the searches of pass %.0f short, and soft tracks are lost",
               100 * run.counters.narrowed_share(pass), pass);
  const VertexHealth& vertices = run.health.vertices;
  if (vertices.vertices >= fewest_vertices && run.geometry.beam.sigma_z > longest_beam * vertices.z.width()) {
    return sentence("beam.sigma_z is %g mm, but the vertices spread by only %.1f, so ", run.geometry.beam.sigma_z,
                    vertices.z.width()) +
           loss + "; correct it";
  }
  const bool is_one_frame = std::ranges::all_of(run.health.frames, [](const std::vector<FrameHits>& frames) {
    return frames.empty() || (frames.size() == 1 && frames[0].number == 0);
  });
  const std::string cure = sentence("raise passes.%.0f.max_partners", pass);
  if (!is_one_frame) return loss + "; " + cure;
  return "all hits are in frame 0, where " + loss +
         "; if they are of several crossings give each its `rof`, and else " + cure;
}

inline std::string dense_patches(const Evidence& run) {
  LayerMask layers = 0;
  for (int layer = 0; layer < std::ssize(run.health.layers); ++layer)
    layers |= run.health.layers[layer].set_aside > 0 ? layer_bit(layer) : 0;
  if (layers == 0) return {};
  return sentence("%.0f hits on ", run.health.all_layers().set_aside) + layer_list(layers) +
         sentence(
             " were set aside: they lie in showers, halo or hot pixels with an occupancy above frames.max_density = %g",
             run.settings.frames.max_density);
}

inline std::string repeated_hits(const Evidence& run) {
  const std::int64_t count = run.health.all_layers().repeated;
  return count == 0 ? "" : sentence("%.0f hits repeat the frame and the position of another, and were skipped", count);
}

inline std::string invalid_hits(const Evidence& run) {
  const std::int64_t count = run.counters.invalid_hits;
  return count == 0 ? "" : sentence("%.0f invalid hits were skipped", count);
}

inline std::string off_layer_hits(const Evidence& run) {
  const std::int64_t count = run.counters.off_layer_hits;
  return count == 0 ? "" : sentence("%.0f hits outside their layer's envelope were skipped", count);
}

/// For a run in which nothing else shows, since there are no tracks to show it.
inline std::string hardly_any_tracks(const Evidence& run) {
  constexpr std::int64_t fewest_hits = 1000;
  constexpr double least_used = 0.05;  // Pb-Pb, with all its slow secondaries, uses half
  const LayerHealth all = run.health.all_layers();
  if (all.hits < fewest_hits || all.used_share() >= least_used) return {};
  return sentence(
      "only %.1f%% of the %.0f hits are on tracks; unless the rest is noise, the detector is far from its "
      "description: check the units of the field, the resolutions and the beam",
      100 * all.used_share(), all.hits);
}

}  // namespace trellis::detail

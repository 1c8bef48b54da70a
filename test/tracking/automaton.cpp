// The automaton's searches against brute force, and its formulas against simulated tracks.
#include <random>
#include <tracking/pass_on_host.hpp>

using namespace trellis;
using namespace trellis::test;

namespace trellis::detail {

/// One collision with a jet in which every hit has hundreds of partners, astride phi = pi.
LabelledSample with_jet() {
  Collision collision = fan(200, 0.6);
  for (int i = 0; i < 300; ++i)
    collision.particles.push_back(pion(1 + 0.01 * i, 1e-5 * i, 3.14 + 1e-5 * i, i % 2 == 0 ? 1 : -1));
  return shoot(Its2::geometry(), {collision}, {.noise = 300});
}

TEST_CASE("A grid's window gives each hit inside it, once") {
  with_automaton(with_jet(), {}, [](const PassOnHost& made) {
    const HitGrid<Host>& grid = made.input.grid;
    std::mt19937 random{1};
    std::uniform_real_distribution<float> uniform;
    for (int trial = 0; trial < 300; ++trial) {
      const LayerRof& rof = made.input.hits.rof_table.rofs(trial % 7);
      const float z = 400 * uniform(random) - 200;
      const Window<NativeSimd> window{z, z + 100 * uniform(random), uniform(random),
                                      4 * std::pow(uniform(random), 3.F)};
      const Window<float> one = lane(window, 0);
      std::vector<int> visits(grid.size());
      const auto count = [&](Index<NativeSimd> /*queries*/, Index<NativeSimd> hits, unsigned lanes) {
        for_each_lane<NativeSimd>(lanes, [&](int i) { ++visits[lane(hits, i)]; });
      };
      grid.for_each_match(
          gather<Binning>(made.input.hits.rof_table.rofs, Index<NativeSimd>{trial % 7}), window, 1, [](int) {}, count);
      int wrong = 0;
      for (int hit = 0; hit < grid.size(); ++hit) {
        const Point<float> at = made.input.hits.position(hit);
        const double angle = std::abs(std::remainder(std::atan2(at.y, at.x) - (2 * one.phi_fraction - 1) * pi, 2 * pi));
        const bool inside =
            made.input.hits.layers(hit) == rof.layer && angle < one.half_angle && one.low < at.z && at.z < one.high;
        wrong += visits[hit] != (inside ? 1 : 0) && std::abs(angle - one.half_angle) > 1e-5 ? 1 : 0;
      }
      CHECK(wrong == 0);
    }
  });
}

TEST_CASE("Doublets are the pairs that point at the vertex") {
  const float min_pt = GENERATE(0.3F, 0.06F);
  with_automaton(
      with_jet(), {.passes = {Pass{.min_pt = min_pt, .max_partners = 1'000'000}}}, [&](const PassOnHost& made) {
        const SortedHits<Host>& hits = made.input.hits;
        std::map<std::pair<int, int>, Doublet<float>> found;
        for (const Doublet<float>& doublet : made.doublets) found[{doublet.outer, doublet.inner}] = doublet;
        CHECK(found.size() == made.doublets.size());
        int wanted = 0, missed = 0, astray = 0;
        for (int outer = 0; outer < hits.size(); ++outer) {
          for (int inner = 0; inner < hits.size() && hits.layers(outer) == 6; ++inner) {
            if (hits.layers(inner) != 5) continue;
            const Point<float> a = hits.position(outer), b = hits.position(inner);
            const double turn = std::remainder(std::atan2(1.0 * a.y, a.x) - std::atan2(1.0 * b.y, b.x), 2 * M_PI);
            const double curvature = 2 * std::sin(turn) / std::hypot(a.x - b.x, a.y - b.y);
            const auto arc = [&](int hit) { return 2 * std::asin(curvature * hits.points(hit).r / 2) / curvature; };
            const double slope = (a.z - b.z) / (arc(outer) - arc(inner));
            const double z0 = b.z - slope * arc(inner), pt = 0.299792458e-3 * 0.5 / std::abs(curvature);
            const auto doublet = found.find({outer, inner});
            if (std::abs(turn) < 1 && pt > min_pt && std::abs(z0) < 1 / pt) {
              ++wanted;
              missed += doublet == found.end() ? 1 : 0;
            }
            if (doublet == found.end()) continue;
            const bool agrees = std::abs(doublet->second.curvature - curvature) < 1e-7 &&
                                std::abs(doublet->second.tan_lambda - slope) < 1e-3;
            astray += agrees && pt > 0.6 * min_pt && std::abs(z0) < (1 + slope * slope) * (2 + 8 / pt + 1 / (pt * pt))
                          ? 0
                          : 1;
          }
        }
        CHECK(wanted > 5000);
        CHECK(missed == 0);
        CHECK(astray == 0);
      });
}

TEST_CASE("Cells are all pairs of doublets of a planned type with small kinks, and chains their best paths") {
  const LabelledSample sample = shoot(Its2::geometry(), {fan(800, 0.25)}, {.noise = 2000});
  const Pass pass{.min_pt = 0.15F, .road_layers = 4, .min_cell_score = -1000, .max_partners = 1'000'000};
  with_automaton(sample, {.passes = {pass}}, [&](const PassOnHost& made) {
    const std::span doublets = made.doublets;
    const std::span cells = made.cells;
    std::set<std::pair<int, int>> found;
    for (const Cell& cell : cells) found.emplace(cell.outer, cell.inner);
    int wrong = 0;
    for (int outer = 0; outer < std::ssize(doublets); ++outer) {
      for (int inner = 0; inner < std::ssize(doublets); ++inner) {
        if (doublets[outer].inner != doublets[inner].outer) continue;
        const int type = GraphTables<Its2>::cell_type(doublets[outer].link, doublets[inner].link);
        if (type < 0 || made.input.plan.cell_holes(type) == masked_cell_type) {
          wrong += found.contains({outer, inner}) ? 1 : 0;
          continue;
        }
        const float chi2 = TripletCompatibility<float>{made.input, doublets[outer], doublets[inner]}.chi2;
        wrong +=
            std::abs(chi2 - pass.cell_chi2) > 0.1F && (chi2 < pass.cell_chi2) != found.contains({outer, inner}) ? 1 : 0;
      }
    }
    CHECK(found.size() > 1500);
    CHECK(wrong == 0);

    int chained = 0;
    for (int i = 0; i < std::ssize(cells); ++i) {
      std::optional<double> best;
      for (const Cell& next : cells) {
        if (next.outer != cells[i].inner) continue;
        const double chi2 =
            std::pow(next.curvature - cells[i].curvature, 2) / (next.curvature_variance + cells[i].curvature_variance);
        if (chi2 < pass.cell_chi2) best = std::max(best.value_or(-1e9), next.score - chi2 / kalman::tail_freedom);
      }
      chained += best ? 1 : 0;
      wrong += made.states[i].level == (best ? 2 : 1) &&
                       std::abs(made.states[i].score - cells[i].score - best.value_or(0)) < 1e-3
                   ? 0
                   : 1;
    }
    CHECK(chained > 700);
    CHECK(wrong == 0);
  });
}

TEST_CASE("The z0 of a true doublet and the two kinks of a true cell have normal pulls") {
  // Scattering alone makes the errors of the soft tracks, and the resolution alone those of the stiff ones.
  const bool scatters = GENERATE(true, false);
  const LabelledSample sample = shoot(Its2::geometry(), {fan(3000, scatters ? 0.5 : 2)},
                                      {.staves = false, .scattering = scatters, .energy_loss = false});
  const Settings settings{.passes = {Pass{.doublet_sigmas = 6, .cell_chi2 = 50, .min_cell_score = -1000}},
                          .fit = {.material = scatters ? MaterialMode::per_layer : MaterialMode::none}};
  LabelledSample on_point_beam = sample;
  on_point_beam.geometry.beam.sigma_xy = 0;  // all tracks of the fan start on the beam line
  with_automaton(on_point_beam, settings, [&](const PassOnHost& made) {
    const auto& input = made.input;
    const auto is_true = [&](const Doublet<float>& doublet) {
      return sample.truth[input.hits.ids(doublet.outer)] == sample.truth[input.hits.ids(doublet.inner)];
    };
    Moments z0, azimuth_kink, dip_kink;
    for (const Doublet<float>& doublet : made.doublets) {
      const DoubletParameters<float> pair{input.config, input.link(doublet.link).errors(), input.point(doublet.outer),
                                          input.point(doublet.inner)};
      if (is_true(doublet)) z0.add(pair.z0 / std::sqrt(pair.z0_variance(input.config)));
    }
    for (const Cell& cell : made.cells) {
      if (!is_true(made.doublets[cell.outer]) || !is_true(made.doublets[cell.inner])) continue;
      const TripletCompatibility<float> triplet{input, made.doublets[cell.outer], made.doublets[cell.inner]};
      azimuth_kink.add(triplet.azimuth / std::sqrt(triplet.azimuth_variance));
      dip_kink.add(triplet.dip / std::sqrt(triplet.dip_variance));
    }
    CAPTURE(scatters, z0.width(), azimuth_kink.width(), dip_kink.width());
    for (const Moments& pulls : {z0, azimuth_kink, dip_kink}) {
      CHECK(pulls.count > 2900);
      CHECK(pulls.mean() == Approx(0).margin(0.06));
      CHECK(pulls.width() == Approx(1).margin(0.15));
    }
  });
}

}  // namespace trellis::detail

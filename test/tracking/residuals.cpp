// What the alignment knows of one track, against the Refitter and against finite differences.
#include <calibrate/kernels.hpp>
#include <geometry/cms.hpp>
#include <support/misalign.hpp>
#include <tracking/fixtures.hpp>
#include <tracking/refitter.hpp>

namespace trellis::test::residuals {

/// One particle's hits, as the only track of a result.
struct OneTrack {
  Geometry geometry;
  std::vector<Hit> hits;
  Refit refit;
  Result result;

  OneTrack(const Geometry& detector, const Emission& particle, const SimulationSettings& settings) {
    const LabelledSample sample = with_modules(shoot(detector, {{{0, 0, 5}, 1, {particle}}}, settings), 8, 3);
    geometry = sample.geometry;
    hits = sample.hits;
    std::ranges::sort(hits, {}, [](const Hit& hit) { return std::hypot(hit.x, hit.y); });
    REQUIRE(hits.size() >= 4);
    refit = Refitter{geometry}.fit(hits).value_or(Refit{});
    Track& track = result.tracks.emplace_back(Track{.at_beam = refit.at_beam, .mass = pion_mass});
    for (const Hit& hit : hits) {
      track.layers |= layer_bit(hit.layer);
      ++track.hit_count;
      result.hit_ids.push_back(hit.id);
    }
  }

  /// A measurement of a Millepede record. Local derivatives are under their negative index.
  struct Row {
    double residual = 0;
    std::map<int, double> derivatives{};
  };

  [[nodiscard]] std::vector<Row> rows() const {
    MilleRecord record;
    kernels::for_each_residual(geometry, {}, hits, result, {.record = [&](const MilleRecord& own) { record = own; }});
    std::vector<Row> all;
    for (std::size_t i = 1, zeros = 0; i < record.labels.size(); ++i) {
      if (record.labels[i] != 0) {
        all.back().derivatives[zeros % 2 == 1 ? -record.labels[i] : record.labels[i]] += record.values[i];
      } else if (++zeros % 2 == 1) {
        all.push_back({record.values[i]});
      }
    }
    return all;
  }

  /// `change(track, amount)` moves what the label stands for.
  template <class Change>
  void check_derivative(int label, float step, Change change) const {
    OneTrack up = *this, down = *this;
    change(up, step);
    change(down, -step);
    std::vector<Row> own = rows();
    const std::vector<Row> above = up.rows(), below = down.rows();
    double difference = 0, size = 0;
    for (std::size_t i = 0; i < own.size(); ++i) {
      const double numerical = (below[i].residual - above[i].residual) / (2 * step);
      difference += std::pow(own[i].derivatives[label] - numerical, 2);
      size += numerical * numerical;
    }
    CAPTURE(geometry.name, label, size);
    CHECK(std::sqrt(difference) < 0.03 * std::sqrt(size));
  }
};

std::vector<OneTrack> on_barrels_and_disks(const SimulationSettings& settings = {}) {
  return {{Its2::geometry(), pion(0.8, 0.6, 1), settings}, {CmsPhase1::geometry(), pion(2, 2.05, -2, -1), settings}};
}

TEST_CASE("The derivatives of a Millepede record agree with finite differences") {
  // A step also changes the errors, which a record holds fixed. That shows only where there are residuals.
  for (const OneTrack& track : on_barrels_and_disks({.scattering = false, .smearing = false})) {
    REQUIRE(track.rows().size() == 2 * track.hits.size());
    for (const Hit& hit : track.hits) {
      for (int axis = 0; axis < 3; ++axis) {
        const int first = 10 * (hit.module + 1) + 1;
        const auto of = [&](OneTrack& moved) -> Alignment& { return moved.geometry.modules[hit.module].alignment; };
        track.check_derivative(first + axis, 0.05F, [&](OneTrack& moved, float by) { of(moved).shift[axis] = by; });
        track.check_derivative(first + 3 + axis, 3e-3F,
                               [&](OneTrack& moved, float by) { of(moved).rotation[axis] = by; });
      }
    }
    const auto start = [](OneTrack& moved) -> TrackState& { return moved.result.tracks[0].at_beam; };
    track.check_derivative(-1 - across, 0.05F, [&](OneTrack& moved, float by) {
      start(moved).x -= by * std::sin(start(moved).phi);
      start(moved).y += by * std::cos(start(moved).phi);
    });
    track.check_derivative(-1 - height, 0.05F, [&](OneTrack& moved, float by) { start(moved).z += by; });
    track.check_derivative(-1 - azimuth, 1e-3F, [&](OneTrack& moved, float by) { start(moved).phi += by; });
    track.check_derivative(-1 - dip, 1e-3F, [&](OneTrack& moved, float by) { start(moved).tan_lambda += by; });
    track.check_derivative(-1 - inverse_pt, 0.01F, [&](OneTrack& moved, float by) { start(moved).q_over_pt += by; });
  }
}

TEST_CASE("Unbiased residuals are those of the Refitter's smoother") {
  for (const OneTrack& track : on_barrels_and_disks()) {
    std::vector<HitResidual> found;
    kernels::for_each_residual(track.geometry, {}, track.hits, track.result,
                               {.residual = [&](const HitResidual& hit) { found.push_back(hit); }});
    REQUIRE(found.size() == track.hits.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      const SmoothedHit& smoothed = track.refit.hits[i];
      CAPTURE(track.geometry.name, i);
      CHECK(found[i].hit_id == track.hits[i].id);
      CHECK(found[i].u == Approx(smoothed.residual_u).margin(0.05 * smoothed.sigma_u));
      CHECK(found[i].v == Approx(smoothed.residual_v).margin(0.05 * smoothed.sigma_v));
      CHECK(found[i].sigma_u == Approx(smoothed.sigma_u).epsilon(0.05));
      CHECK(found[i].sigma_v == Approx(smoothed.sigma_v).epsilon(0.05));
    }
    CHECK_THROWS_WITH(
        kernels::for_each_residual(track.geometry, {}, std::span{track.hits}.subspan(1), track.result, {}),
        Catch::Contains("not among those given"));
  }
}

}  // namespace trellis::test::residuals

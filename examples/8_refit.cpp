// Fits hits that you have chosen yourself, here those of one simulated pion, and prints each one's unbiased residuals.
#include <cmath>
#include <cstdio>
#include <geometry/its2.hpp>
#include <io/simulation.hpp>
#include <tracking/refitter.hpp>

int main() {
  const trellis::Geometry geometry = trellis::Its2::geometry();
  constexpr double true_pt = 2;  // GeV
  const trellis::Gun gun{.species = "pion", .pt = {true_pt, true_pt}};
  std::vector<trellis::Hit> hits = trellis::simulate(geometry, {.gun = gun}).hits;
  std::ranges::sort(hits, {}, [](const trellis::Hit& hit) { return std::hypot(hit.x, hit.y); });

  const std::optional<trellis::Refit> track = trellis::Refitter{geometry}.fit(hits);
  if (!track) return 1;
  std::printf("pT = %.3f GeV, chi2 = %.1f for %d degrees of freedom\n", track->at_beam.pt(), track->chi2, track->ndf);
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const trellis::SmoothedHit& hit = track->hits[i];
    std::printf("layer %d: u %7.3f +- %.3f mm, v %7.3f +- %.3f mm\n", hits[i].layer, hit.residual_u, hit.sigma_u,
                hit.residual_v, hit.sigma_v);
  }
  return std::abs(1 / track->at_beam.pt() - 1 / true_pt) < 4 * track->at_beam.sigma(trellis::inverse_pt) ? 0 : 1;
}

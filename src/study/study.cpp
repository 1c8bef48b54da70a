#include <fmt/format.h>

#include <io/check_argument.hpp>
#include <reco/layouts.hpp>
#include <simulate/simulate.hpp>
#include <study/analytic.hpp>
#include <study/grid.hpp>
#include <study/probes.hpp>
#include <tracking/diagnose.hpp>

namespace trellis::study {
namespace {

constexpr int most_steps = 100;      // of pT, and of eta; a picture shows no more
constexpr double most_probes = 2e7;  // for one layout; their misses stay in memory, in about 1 GB

/// The simulator does not misplace sensors, so their alignment error becomes a part of their resolution.
void fold_in_alignment(Variant& variant) {
  for (Layer& layer : variant.geometry.layers) {
    const float error = std::exchange(layer.alignment_error, 0);
    layer.sigma_u = std::hypot(layer.sigma_u, error);
    layer.sigma_v = std::hypot(layer.sigma_v, error);
    check_argument(layer.sigma_u > 0 && layer.sigma_v > 0,
                   fmt::format("{}: layer {} needs a sigma_u and a sigma_v above 0, since no hits bring their own",
                               variant.label, &layer - variant.geometry.layers.data()));
  }
}

/// Where at least half of the best acceptance is reached; nothing if no track is accepted.
std::optional<Interval> covered_eta(const Survey& survey, int min_layers) {
  double best = 0;
  for (const auto& tracks : survey.tracks) best = std::max(best, acceptance_of(tracks, min_layers));
  std::optional<Interval> covered;
  for (std::size_t i = 0; i < survey.fans.size() && best > 0; ++i) {
    const Interval& bin = survey.fans[i].eta;
    if (acceptance_of(survey.tracks[i], min_layers) >= best / 2) covered = {covered.value_or(bin).low, bin.high};
  }
  return covered;
}

/// Widens the range to whole bins of a round width, and returns their number.
int round_to_bins(Interval& eta) {
  constexpr double most_bins = 18;  // they show the step from barrel to disks, and take seconds
  constexpr std::array bins_per_unit{10.0, 5.0, 4.0, 2.0, 1.0};
  const auto first = [&](double per_unit) { return std::floor(eta.low * per_unit); };
  const auto last = [&](double per_unit) { return std::ceil(eta.high * per_unit); };
  const double per_unit = *std::find_if(bins_per_unit.begin(), bins_per_unit.end() - 1,
                                        [&](double one) { return last(one) - first(one) <= most_bins; });
  const double bins = last(per_unit) - first(per_unit);
  eta = {first(per_unit) / per_unit, last(per_unit) / per_unit};
  return static_cast<int>(bins);
}

/// Takes what the settings leave open from the layouts.
void settle(StudySettings& settings, std::span<const Variant> variants, std::span<const Survey> surveys) {
  constexpr int usual_bins = 10;
  const bool all_have_enough =
      std::ranges::all_of(surveys, [](const Survey& one) { return covered_eta(one, min_findable_layers).has_value(); });
  const int min_layers = settings.min_layers.value_or(all_have_enough ? min_findable_layers : fewest_track_hits);
  Interval all{largest_eta, -largest_eta};
  for (const Survey& survey : surveys) {
    if (const auto own = covered_eta(survey, min_layers))
      all = {std::min(all.low, own->low), std::max(all.high, own->high)};
  }
  check_argument(all.low < all.high,
                 fmt::format("no track from the luminous region crosses {} layers of {}", min_layers,
                             variants.size() > 1 ? "any layout" : variants.front().label));
  const int bins = settings.eta ? usual_bins : round_to_bins(all);
  settings.min_layers = min_layers;
  settings.eta = settings.eta.value_or(all);
  settings.eta_bins = settings.eta_bins.value_or(bins);
  std::ranges::sort(settings.pt);
  settings.pt.erase(std::unique(settings.pt.begin(), settings.pt.end()), settings.pt.end());
}

Figures edges_of(const Interval& eta) { return {{"min_eta", eta.low}, {"max_eta", eta.high}}; }

std::vector<Figures> acceptance_table(const Survey& survey, const StudySettings& settings) {
  constexpr double margin = 0.55;  // of eta, to show how the acceptance ends
  std::vector<Figures> table;
  for (std::size_t i = 0; i < survey.fans.size(); ++i) {
    const Interval& bin = survey.fans[i].eta;
    if (bin.low > settings.eta->low - margin && bin.high < settings.eta->high + margin)
      table.push_back(edges_of(bin) + acceptance_figures(survey.tracks[i], *settings.min_layers));
  }
  return table;
}

void add_kalman_figures(LayoutFigures& layout, const StudySettings& settings) {
  const Geometry& geometry = layout.variant.geometry;
  const Grid grid{settings};
  const IdealFit fit{*settings.min_layers, has_field(geometry) ? 0 : settings.tracker.fit.nominal_pt};
  std::vector<Fan> fans(grid.size());
  for (int point = 0; point < grid.size(); ++point) fans[point] = grid.at(point);
  const auto tracks = ideal_tracks(geometry, settings.simulation, parse_species(settings.species), fans, fit);
  const auto figures = [&](const Fan& fan, std::span<const IdealTrack> own) {
    return Figures{{"pt", fan.pt}} + edges_of(fan.eta) + kalman_figures(own, fit.min_layers);
  };
  std::vector<std::vector<IdealTrack>> by_pt(settings.pt.size());
  for (int point = 0; point < grid.size(); ++point) {
    layout.performance.push_back(figures(fans[point], tracks[point]));
    std::ranges::copy(tracks[point], std::back_inserter(by_pt[grid.row_of(point)]));
  }
  for (std::size_t row = 0; row < by_pt.size(); ++row)
    layout.summary.push_back(figures({settings.pt[row], *settings.eta}, by_pt[row]));
}

void append(std::vector<Figures>& table, std::span<const Tally> tallies) {
  for (std::size_t i = 0; i < table.size(); ++i) table[i] = table[i] + tallies[i].figures();
}

/// Where the two ways disagree, neither figure should be taken on trust.
void check_agreement(const LayoutFigures& layout, std::vector<std::string>& warnings) {
  constexpr double tolerance = 0.15;  // relative; layouts that the tracker suits agree three times better
  constexpr double sigmas = 3;
  for (const std::string name : {"res_pt", "res_d0", "res_z0"}) {
    double weight = 0;
    for (const Figures& point : layout.performance) {
      if (point[name] > 0) weight += std::pow(point[name] / point[name + "_error"], 2);
    }
    const double ratio = agreement(layout, name);
    if (!(std::abs(ratio - 1) > tolerance + sigmas / std::sqrt(weight))) continue;
    warnings.push_back(fmt::format(
        "{}: the simulated {} is {:.3g} times that of the Kalman covariance; the tracker does not suit this layout, "
        "species or range",
        layout.variant.label, name, ratio));
  }
}

}  // namespace

bool is_offered(std::string_view simulation_setting) {
  constexpr std::array<std::string_view, 10> offered{
      "pile_up", "dn_deta", "multiplicity_spread", "decays",     "efficiency",
      "noise",   "staves",  "material_map",        "scattering", "energy_loss"};
  return std::ranges::count(offered, simulation_setting) > 0;
}

void validate(const StudySettings& settings) {
  parse_species(settings.species);
  validate(settings.simulation);
  check_argument(
      !settings.pt.empty() && settings.pt.size() <= most_steps &&
          std::ranges::all_of(settings.pt, [](double pt) { return lowest_gun_pt <= pt && pt <= highest_pt; }),
      fmt::format("pt needs 1 to {} values, each from {} to {} GeV", most_steps, lowest_gun_pt, highest_pt));
  const auto [low, high] = settings.eta.value_or(Interval{0, 1});
  check_argument(-largest_eta <= low && low < high && high <= largest_eta,
                 fmt::format("the range of eta must rise, and lie within -{0} and {0}", largest_eta));
  const int bins = settings.eta_bins.value_or(1);
  check_argument(1 <= bins && bins <= most_steps, fmt::format("eta_bins must be from 1 to {}", most_steps));
  check_min_layers(settings.min_layers.value_or(min_findable_layers));
  check_argument(
      0 <= settings.probes && settings.probes * static_cast<double>(settings.pt.size()) * bins <= most_probes,
      fmt::format("probes must be at least 0, and make at most {:g} over all pT and bins of eta", most_probes));
}

Study run_study(std::span<const Geometry> detectors, std::span<const Scan> scans, StudySettings settings) {
  validate(settings);
  std::vector<Geometry> used{detectors.begin(), detectors.end()};
  for (Geometry& geometry : used) {
    if (!settings.simulation.material_map) geometry.material_map = {};
    // A scan of bz scales the map by it, and the tracker's search relies on it.
    const std::string contradiction = diagnose_field(geometry);
    check_argument(contradiction.empty(), geometry.name + ": " + contradiction);
  }
  std::vector<Variant> variants = make_variants(used, scans);
  std::vector<Survey> surveys;
  for (Variant& variant : variants) {
    fold_in_alignment(variant);
    if (settings.probes > 0 && reco::find_layout(variant.geometry) == nullptr) {
      throw std::invalid_argument{variant.label + ": " + reco::explain_missing_layout(variant.geometry) +
                                  "\nAn analytic study needs no such build."};
    }
    surveys.push_back(survey(variant.geometry, settings.simulation));
  }
  settle(settings, variants, surveys);
  validate(settings);

  Study study{settings};
  for (std::size_t i = 0; i < variants.size(); ++i) {
    LayoutFigures& layout =
        study.layouts.emplace_back(LayoutFigures{std::move(variants[i]), acceptance_table(surveys[i], settings)});
    add_kalman_figures(layout, settings);
    if (settings.probes == 0) continue;
    const ProbeTallies tallies = simulate_probes(layout.variant.geometry, settings);
    append(layout.performance, tallies.by_point);
    append(layout.summary, tallies.by_pt);
    for (const std::string& warning : tallies.warnings) study.warnings.push_back(layout.variant.label + ": " + warning);
    check_agreement(layout, study.warnings);
  }
  return study;
}

double agreement(const LayoutFigures& layout, const std::string& resolution) {
  std::vector<double> ratios;
  for (const Figures& point : layout.performance) {
    const double ratio = point[resolution] / point["kalman_" + resolution];
    if (std::isfinite(ratio)) ratios.push_back(ratio);
  }
  return statistics::median(ratios);
}

}  // namespace trellis::study

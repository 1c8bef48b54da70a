#pragma once

#include <tracking/binning/load_hits.hpp>
#include <tracking/conditions.hpp>
#include <tracking/detector/resident_modules.hpp>
#include <tracking/edm/hit_claims.hpp>
#include <tracking/pipeline/device_output.hpp>
#include <tracking/pipeline/result_builder.hpp>
#include <tracking/pipeline/stage_timer.hpp>
#include <tracking/pipeline/tracker_config.hpp>
#include <tracking/seeding/input.hpp>
#include <tracking/timeframe/rof_table_builder.hpp>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// The tables of a TrackerConfig, in the memory of one executor.
template <class Detector, class Space>
struct ConfigTables {
  DetectorView<Space> detector;
  ResidentTable<ModulePlane, Space> resident_modules;
  View<const ModulePlane, Space> modules;
  ResidentModuleMap<Space> module_map;
  std::vector<SeedingPlan<Detector, Space>> line_plans, pass_plans;
  std::vector<View<const float, Space>> min_pt_by_length;  ///< by pass

  [[gnu::cold]] void upload_from(const TrackerConfig& config, Executor<Space>& executor) {
    JointUpload upload{executor};
    detector = config.detector.view<Space>([&](const auto& values) { return upload(values); });
    modules = resident_modules.of(executor, config.detector.modules());
    detector.module_map = module_map.of(executor, config.detector.module_tables());
    line_plans.clear();
    pass_plans.clear();
    min_pt_by_length.clear();
    for (const Planner& planner : config.line_planners) line_plans.push_back(planner.plan<Detector>(upload));
    for (const Planner& planner : config.pass_planners) pass_plans.push_back(planner.plan<Detector>(upload));
    for (const Pass& pass : config.settings.passes) min_pt_by_length.push_back(upload(pass.min_pt_by_length));
    upload.send();
  }
};

/// Some blocks with their hits loaded. Only the pipeline sees this; it hands each stage what that stage reads.
template <class Detector, class Space>
struct Batch {
  Executor<Space>& executor;
  const TrackerConfig& config;
  const ConfigTables<Detector, Space>& tables;
  const RofTableBuilder& rofs;  ///< turns the caller's times into time bins
  LoadedHits<Space> loaded;
  HitGrid<Space> ordinary_grid;  ///< the hits that ordinary passes may use, before any is taken
  mutable HitClaims<Space> claims;
  ResultBuilder& output;
  DeviceOutput<Space>& device_output;

  [[nodiscard]] const RofTable<Space>& rof_table() const { return loaded.hits.rof_table; }
  [[nodiscard]] const Beam& beam() const { return tables.detector.beam; }
  [[nodiscard]] Counters& counters() const { return output.result.counters; }
  [[nodiscard]] StageTimer<Space> start(Stage stage, int pass = -1) const {
    return {executor, counters(), stage, pass};
  }

  [[nodiscard]] FindingInput<Space> finding_input(int pass, const HitGrid<Space>& grid,
                                                  const SeedVertexTable<Space>& vertices) const {
    DetectorView<Space> detector = tables.detector;
    detector.model = detector.model.for_pass(config.settings.passes[pass]);
    return {.config =
                FindingConfig::of(config.settings, pass, config.detector.dead_layers(),
                                  config.pass_planners[pass].bypassed_layers(), config.pass_planners[pass].max_holes()),
            .min_pt_by_length = tables.min_pt_by_length[pass],
            .detector = detector,
            .hits = loaded.hits,
            .grid = grid,
            .vertices = vertices};
  }

  [[nodiscard]] SeedingInput<Detector, Space> seeding_input(const Planner& planner,
                                                            const SeedingPlan<Detector, Space>& plan,
                                                            const HitGrid<Space>& grid,
                                                            const SeedVertexTable<Space>& vertices) const {
    return {.config = planner.config(),
            .plan = plan,
            .detector = tables.detector,
            .hits = loaded.hits,
            .grid = grid,
            .vertices = vertices};
  }
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

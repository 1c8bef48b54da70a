#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <tracking/calibration/track_chi2.hpp>
#include <tracking/detector/detector_model.hpp>
#include <tracking/kokkos_ext/transfer.hpp>
#include <utility>
#include <vector>

namespace trellis::detail::inline TRELLIS_TARGET {

/// What the kernels have made of one track.
struct LinearTrack {
  using Rows = Eigen::Map<const Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

  int index;  ///< in Result::tracks
  Rows rows;  ///< two for each hit, with a column for each of the TrackVariables; their squares add up to the chi2
  TrackChi2 chi2;
};

/// Finds hits by their ids.
class HitsById {
 public:
  explicit HitsById(std::span<const Hit> hits) {
    for (const Hit& hit : hits) sorted_.emplace_back(hit.id, &hit);
    std::ranges::sort(sorted_);
    require(std::ranges::adjacent_find(sorted_, {}, &Entry::first) == sorted_.end(), "the hits' ids must be unique");
  }

  const Hit& operator[](std::uint64_t id) const {
    const auto found = std::ranges::lower_bound(sorted_, id, {}, &Entry::first);
    if (found == sorted_.end() || found->first != id)
      throw std::invalid_argument("a track has the hit " + std::to_string(id) + ", which is not among those given");
    return *found->second;
  }

 private:
  using Entry = std::pair<std::uint64_t, const Hit*>;

  std::vector<Entry> sorted_;
};

/// Some tracks, as the kernels take them.
struct TrackBatch {
  std::vector<TrackToLinearise> tracks;
  std::vector<Hit> hits;
  int numbers = 0;  ///< in the matrices of all

  [[nodiscard]] bool is_full() const {
    constexpr int most_numbers = 1 << 22;  // 50 MB, for about 10,000 tracks
    return numbers > most_numbers;
  }

  void add(const Track& track, std::span<const std::uint64_t> ids, const HitsById& all, const DetectorModel& detector) {
    const DetectorConstants& constants = detector.constants();
    const int first = static_cast<int>(hits.size());
    for (const std::uint64_t id : ids) {
      const Hit& hit = hits.emplace_back(all[id]);
      if (hit.layer < 0 || hit.layer >= constants.layers || hit.module >= std::ssize(detector.modules()))
        throw std::invalid_argument("hit " + std::to_string(id) + " is on an unknown layer or module");
    }
    const TrackState start = constants.shear.is_used() ? sheared(track.at_beam, constants.shear, +1) : track.at_beam;
    tracks.push_back(
        {helix_of(start, constants.beam), track.mass, track.layers, {first, static_cast<int>(hits.size())}, numbers});
    numbers += square(tracks.back().variables().size());
  }

  [[nodiscard]] TrackChi2 chi2_of(const TrackToLinearise& track, const Beam& beam, const double* form,
                                  std::span<const SensorCrossing> crossings) const {
    const auto vector = [](const Point<float>& p) { return Eigen::Vector3d{p.x, p.y, p.z}; };
    const int size = track.variables().size(), kept = size - TrackVariables::of_momentum;
    TrackChi2 chi2{{}, Eigen::Map<const Eigen::MatrixXd>(form, size, size).bottomRightCorner(kept, kept)};
    chi2.points.reserve(track.hits.size() + 1);
    const Helix<float>& start = track.start;
    chi2.points.push_back(
        {TrackPoint::on_beam, -1,
         seen_along({start.cos_phi, start.sin_phi, start.tan_lambda}, {start.x + beam.x, start.y + beam.y, start.z},
                    {-start.sin_phi, start.cos_phi, 0}, Eigen::Vector3d::UnitZ())});
    for (int hit = track.hits.begin; hit < track.hits.end; ++hit) {
      const auto& [point, direction, u, v] = crossings[hit];
      chi2.points.push_back(
          {std::max(hits[hit].module, -1), hits[hit].layer,
           seen_along(vector(direction), vector(point), vector(u).normalized(), vector(v).normalized())});
    }
    return chi2;
  }
};

/// Calls `visit` for the `selected` tracks of a result, in their order.
template <class Space>
void linearise(const Space& space, const Geometry& geometry, const FitSettings& settings, const HitsById& hits,
               const Result& result, std::span<const int> selected, const std::function<void(LinearTrack&)>& visit) {
  Executor<Space> executor{space, Workspace<typename Space::memory_space>{}};
  const DetectorModel model{geometry, settings, shear_for(geometry)};
  const DetectorView<Space> detector = model.view<Space>([&](const auto& values) { return upload(executor, values); });
  const View<const ModulePlane, Space> modules = upload(executor, model.modules());
  while (!selected.empty()) {
    TrackBatch batch;
    while (batch.tracks.size() < selected.size() && !batch.is_full()) {
      const Track& track = result.tracks[selected[batch.tracks.size()]];
      batch.add(track, result.hits_of(track), hits, model);
    }
    const WorkspaceScope scope{executor.workspace};
    const InnovationKernel<Space> innovations{.detector = detector,
                                              .modules = modules,
                                              .hits = upload(executor, batch.hits),
                                              .tracks = upload(executor, batch.tracks),
                                              .rows = allocate<float>(executor, batch.numbers),
                                              .crossings = allocate<SensorCrossing>(executor, batch.hits.size())};
    const Chi2Kernel<Space> chi2{innovations.tracks, innovations.rows, allocate<double>(executor, batch.numbers)};
    executor.for_each("trellis::alignment::innovations", size_of(chi2.tracks), innovations);
    executor.for_each("trellis::alignment::chi2", size_of(chi2.tracks), chi2);
    std::vector<float> rows;
    std::vector<SensorCrossing> crossings;
    download(executor, innovations.rows, rows);
    download(executor, innovations.crossings, crossings);
    const std::span<const double> forms = on_the_host(executor, chi2.forms);
    for (std::size_t i = 0; i < batch.tracks.size(); ++i) {
      const TrackToLinearise& track = batch.tracks[i];
      const int columns = track.variables().size();
      LinearTrack linear{
          selected[i],
          {&rows[track.first_number + TrackVariables::of_track * columns], 2 * track.hits.size(), columns},
          batch.chi2_of(track, detector.beam, &forms[track.first_number], crossings)};
      visit(linear);
    }
    selected = selected.subspan(batch.tracks.size());
  }
}

}  // namespace trellis::detail::inline TRELLIS_TARGET

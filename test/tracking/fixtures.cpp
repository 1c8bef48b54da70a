#include <tracking/fixtures.hpp>
#include <tracking/tracker_pool.hpp>

namespace trellis::test {

struct Its2Tracker::Implementation {
  Kokkos::DefaultExecutionSpace space;
  Tracker<Its2> tracker;
};

Its2Tracker::Its2Tracker(const Geometry& geometry, const Settings& settings)
    : implementation_{new Implementation{{}, Tracker<Its2>{{}, geometry, settings}}} {}

Its2Tracker::~Its2Tracker() = default;

const Result& Its2Tracker::run(std::span<const Hit> hits, const Conditions& conditions) {
  return implementation_->tracker.run(implementation_->space, hits, conditions);
}

const Result& Its2Tracker::run_from_device_memory(std::span<const Hit> hits) {
  const Kokkos::View<Hit*> view{"hits", hits.size()};
  const auto host = Kokkos::create_mirror_view(view);
  std::ranges::copy(hits, host.data());
  Kokkos::deep_copy(view, host);
  return implementation_->tracker.run(implementation_->space, view);
}

Result Its2Tracker::run_compact_to_views(std::span<const Hit> hits) {
  std::vector<CompactHit> halves(hits.size());
  std::ranges::transform(hits, halves.begin(), compact);
  const auto views = implementation_->tracker.run_to_views(implementation_->space, halves);
  Result result = *views.summary;
  const auto copy = []<class T>(const auto& view, std::vector<T>& to) {
    to.resize(view.size());
    Kokkos::deep_copy(Kokkos::View<T*, Kokkos::HostSpace>(to.data(), to.size()), view);
  };
  copy(views.tracks, result.tracks);
  copy(views.hit_ids, result.hit_ids);
  result.vertices.clear();
  copy(views.vertices, result.vertices);
  return result;
}

const Result& Its2Tracker::find_seed_vertices(std::span<const Hit> hits) {
  return implementation_->tracker.find_seed_vertices(implementation_->space, hits);
}

const Result& Its2Tracker::follow(std::span<const Hit> hits, std::span<const Seed> seeds) {
  return implementation_->tracker.follow(implementation_->space, hits, seeds);
}

std::vector<std::string> Its2Tracker::warnings(LayerMask layers_with_hits) const {
  return implementation_->tracker.warnings(layers_with_hits);
}

std::size_t bytes_of_copy(std::span<const Hit> hits) {
  return detail::on_host<Kokkos::DefaultExecutionSpace> ? 0 : hits.size_bytes();
}

Result run_pool(int threads, const LabelledSample& sample, const Settings& settings) {
  return TrackerPool<Its2>{threads, sample.geometry, settings}.run(std::span{sample.hits});
}

Result follow_in_pool(int threads, const LabelledSample& sample, std::span<const Seed> seeds) {
  return TrackerPool<Its2>{threads, sample.geometry}.follow(std::span{sample.hits}, seeds);
}

BeamEstimate measure_beam_of(const Geometry& geometry, std::span<const Hit> hits) {
  return TrackerPool<Its2>{1, geometry}.measure_beam(hits);
}

}  // namespace trellis::test

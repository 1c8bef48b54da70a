// The resolver and the sort against serial code, and what a batch leaves behind when memory runs out.
#include <numeric>
#include <random>
#include <tracking/pass_on_host.hpp>
#include <tracking/vertexing/selection.hpp>

using namespace trellis;
using namespace trellis::test;

namespace trellis::detail {

TEST_CASE("The parallel resolver accepts what a serial greedy choice does") {
  const int shared = GENERATE(0, 1);
  const int count = GENERATE(500, 5000), hits = 3 * count / 2;  // a GPU decides few in another way
  std::mt19937 random{2};
  std::vector<Candidate<7>> candidates(count);
  for (Candidate<7>& candidate : candidates) {
    candidate = {};
    candidate.score = static_cast<float>(random() % 40);  // with many ties
    const int first = static_cast<int>(random() % (hits - 60));
    for (int i = 0; i < 5; ++i) candidate.hits[candidate.size++] = first + 10 * i + static_cast<int>(random() % 10);
  }
  Executor<TestSpace> executor = test_executor();
  const View<HitUsage, TestSpace> usage = filled(executor, hits, HitUsage::free);
  std::vector<CandidateStatus> statuses;
  HitClaims<TestSpace> claims{executor, hits};
  download(executor,
           resolve_ambiguities(executor, upload(executor, candidates), usage, claims, {.max_shared_hits = shared}),
           statuses);

  std::vector<int> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int i) { return candidates[i].score; });
  std::vector<CandidateStatus> expected(candidates.size(), CandidateStatus::lost);
  std::set<int> taken;
  for (const int i : order) {
    const std::span own{candidates[i].hits, 5};
    if (std::ranges::count_if(own, [&](int hit) { return taken.contains(hit); }) > shared) continue;
    expected[i] = CandidateStatus::won;
    taken.insert(own.begin(), own.end());
  }
  CHECK(statuses == expected);
}

/// Most sources emit a few numbers, and some more than a thread of a GPU can hold.
struct UnevenSearch {
  KOKKOS_FUNCTION static int count_of(int source) { return source % 997 == 1 ? 3000 : source % 3; }

  KOKKOS_FUNCTION void operator()(int source, Emitter<int>& emit) const {
    for (int i = 0; i < count_of(source); ++i) emit(source + i);
  }
};

TEST_CASE("An expansion keeps the order of its sources, with or without room behind its output") {
  const int sources = GENERATE(1, 200, 5000, 600'000);
  const bool is_hemmed_in = GENERATE(false, true);
  Executor<TestSpace> executor = test_executor();
  Buffer<int, TestSpace> output{executor};
  std::vector<int> expected, found;
  for (int round = 0; round < 2; ++round) {
    const View<int, TestSpace> neighbour = filled(executor, is_hemmed_in ? 1 : 0, -7);
    expand_into(executor, "trellis::test", sources, UnevenSearch{}, output);
    if (is_hemmed_in) CHECK(read(executor, neighbour) == -7);
    for (int source = 0; source < sources; ++source) {
      for (int i = 0; i < UnevenSearch::count_of(source); ++i) expected.push_back(source + i);
    }
  }
  download(executor, output.view(), found);
  CHECK((found == expected));
}

TEST_CASE("Buckets come out as a plain sort has them, however full one is") {
  const int buckets = GENERATE(1000, 250, 55);  // most then hold 5, 20 or 90 items, and each size has its own method
  std::mt19937 random{3};
  std::vector<SortKey> keys(10000);
  for (SortKey& key : keys)
    key = {random() % 2 == 0 ? 7 : static_cast<int>(random() % buckets) - 1, static_cast<float>(random() % 100) - 50};
  Executor<TestSpace> executor = test_executor();
  std::vector<SortedItem> items;
  download(executor, sort_into_buckets(executor, upload(executor, keys), buckets).items, items);
  std::vector<int> sorted(items.size()), expected;
  std::ranges::transform(items, sorted.begin(), &SortedItem::index);
  for (int i = 0; i < std::ssize(keys); ++i) {
    if (keys[i].bucket >= 0) expected.push_back(i);
  }
  std::ranges::stable_sort(expected, {}, [&](int i) { return std::pair{keys[i].bucket, keys[i].key}; });
  CHECK(sorted == expected);
}

TEST_CASE("The radix sort orders keys of both signs and of any size, and keeps equal ones in place") {
  std::mt19937 random{4};
  std::vector<SortedItem> items(1000), spare(items.size());
  for (int i = 0; i < std::ssize(items); ++i)
    items[i] = {std::sinh(0.1F * static_cast<float>(random() % 400) - 20.05F), i};
  std::vector<SortedItem> expected = items;
  std::ranges::stable_sort(expected, {}, &SortedItem::key);
  radix_sort(items.data(), spare.data(), static_cast<int>(items.size()));
  CHECK(std::ranges::equal(items, expected, {}, &SortedItem::index, &SortedItem::index));
}

TEST_CASE("Tables that are uploaded together arrive whole, and leave what lies between them alone") {
  Executor<TestSpace> executor = test_executor();
  JointUpload upload{executor};
  const std::vector<char> odd{'a', 'b', 'c'};
  std::vector<int> small(100), large(100'000);
  std::iota(small.begin(), small.end(), 1);
  std::iota(large.begin(), large.end(), -5);
  const auto first = upload(odd);
  const auto second = upload(small);
  const auto between = filled(executor, 1, -7);
  const auto third = upload(small);
  const auto fourth = upload(large);
  const auto fifth = upload(odd);
  upload.send();
  CHECK(read(executor, between) == -7);
  CHECK(std::ranges::equal(on_the_host(executor, first), odd));
  CHECK(std::ranges::equal(on_the_host(executor, second), small));
  CHECK(std::ranges::equal(on_the_host(executor, third), small));
  CHECK(std::ranges::equal(on_the_host(executor, fourth), large));
  CHECK(std::ranges::equal(on_the_host(executor, fifth), odd));
}

TEST_CASE("Two fits of one large collision are one vertex, however small their errors") {
  const auto standing = [](float distance) {
    Executor<TestSpace> executor = test_executor();
    const RofTable<TestSpace> table{.time_bins = upload(executor, std::vector<TimeBin>(2, {0, 0, true})),
                                    .groups = upload(executor, std::vector<IndexRange>{{0, 1}})};
    const std::vector<TrackAtBeam<float>> lines(2, {.first_time_bin = 0, .end_time_bin = 1});
    // The tracks have a resolution of 10 um.
    std::vector<VertexCandidate> candidates(2, {.vertex = {{.z_variance = 1e-8F, .tracks = 10'000}, {0, 1}, false}});
    candidates[0].significance = 2000;
    candidates[1].significance = 1000;
    candidates[1].vertex.position.z = distance;
    const VertexSelection<TestSpace> selection{
        .mixture = make_mixture<TestSpace>(executor, table, {}, upload(executor, lines)),
        .candidates = upload(executor, candidates),
        .seeds = all_indices(executor, 2),
        .min_significance = 2};
    return size_of(expand<int>(executor, "trellis::test", 2, selection));
  };
  CHECK(standing(0.002F) == 1);
  CHECK(standing(0.02F) == 2);
}

TEST_CASE("A track with an unsure pT enters the vertices with wider errors, and seeds none") {
  const auto state_with = [](float q_over_pt, float error) {
    TrackState state{.q_over_pt = q_over_pt};
    state.covariance[triangle_index(height, height)] = 1;
    state.covariance[triangle_index(inverse_pt, inverse_pt)] = error * error;
    return state;
  };
  const auto line_with = [&](float error) { return line_of(state_with(2, error), 0, 1, 1, true, {0, 1}); };
  CHECK(line_with(0.1F).has_sure_pt());
  CHECK(line_with(0.1F).z0_variance == 1);
  CHECK_FALSE(line_with(2).has_sure_pt());
  CHECK(line_with(2).z0_variance == Approx(4));
  CHECK(has_usable_pt(state_with(2, 2)));
  CHECK_FALSE(has_usable_pt(state_with(2, 10)));
  CHECK_FALSE(has_usable_pt(state_with(0.1F, 0.5F)));
}

TEST_CASE("A batch that runs out of memory after it has written its result is reported once") {
  const LabelledSample sample = pp_collisions();
  Pipeline<Its2, TestSpace> pipeline{sample.geometry, {}};
  pipeline.runners.emplace_back(TestSpace{}, Workspace<TestSpace::memory_space>{});
  const Reconstruct<AnyDoublet> chain = pipeline.reconstruct({}, AnyDoublet{});
  bool has_failed = false;
  const Result& result =
      pipeline.run({}, std::span<const Hit>{sample.hits}, {}, [&](const Batch<Its2, TestSpace>& batch) {
        chain(batch);
        if (!std::exchange(has_failed, true)) throw OutOfMemory{};
      });
  const Result expected = reconstruct(sample);
  CHECK(result.skipped.empty());
  CHECK(identical(result, expected));
  CHECK(result.seed_vertices.size() == expected.seed_vertices.size());
}

#ifdef __SANITIZE_ADDRESS__
TEST_CASE("AddressSanitizer sees the end of each View in a workspace") {
  Executor<TestSpace> executor = test_executor();
  Buffer<int, TestSpace> buffer{executor};
  for (const int size : {2, 16, 1000}) {
    buffer.resize(size);
    CHECK_FALSE(__asan_address_is_poisoned(buffer.view().data() + size - 1));
    CHECK(__asan_address_is_poisoned(buffer.view().data() + size));
  }
  const View<char, TestSpace> later = allocate<char>(executor, 64);
  CHECK(__asan_address_is_poisoned(later.data() - 1));
  CHECK(__asan_address_is_poisoned(later.data() + 64));
}
#endif

TEST_CASE("A thread of a GPU visits what passes in its ranges, in order, however much that is") {
  const std::vector<detail::IndexRanges<float>> ranges{{5, 5}, {0, 3}, {3, 3}, {9, 9}, {10, 131}, {7, 8}, {2, 2}};
  const int count = GENERATE(0, 1, 2, 4, 5, 7), divisor = GENERATE(1, 3, 1000);
  std::vector<int> expected, visited;
  for (int range = 0; range < count; ++range) {
    for (int i = ranges[range].begin; i < ranges[range].end; ++i) {
      if (i % divisor == 0) expected.push_back(-i);
    }
  }
  detail::search_ranges(
      count, [&](int range) { return ranges[range]; },
      [&](int i) {
        return detail::Tested<float>{-i, i % divisor == 0};
      },
      [&](int item) { visited.push_back(item); });
  CHECK(visited == expected);

  visited.clear();
  for (int range = 0; range < count; ++range) {
    detail::search_range(
        ranges[range],
        [&](int i) {
          return detail::Tested<float>{-i, i % divisor == 0};
        },
        [&](int item) { visited.push_back(item); });
  }
  CHECK(visited == expected);
}

}  // namespace trellis::detail

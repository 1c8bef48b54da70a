#pragma once

#include <io/sample_truth.hpp>
#include <utility>

namespace trellis::test {

/// For a simulated sample, whose hits have their index as their id.
inline LabelledSample without_hits(LabelledSample sample, const auto& is_lost) {
  std::erase_if(sample.hits, is_lost);
  const std::vector<std::uint64_t> by_id = std::exchange(sample.truth, {});
  for (const Hit& hit : sample.hits) sample.truth.push_back(by_id[hit.id]);
  return sample;
}

}  // namespace trellis::test

#pragma once

#include <filesystem>
#include <io/summary.hpp>
#include <string>
#include <vector>

namespace trellis::reco {

struct Job {
  std::filesystem::path sample, result;
};

/// One sample's result is `output` itself; several get a subfolder each. Throws std::invalid_argument if two share one.
std::vector<Job> plan_jobs(const std::vector<std::string>& samples, const std::filesystem::path& output);

/// The files that reconstructing a sample reads.
std::vector<io::FileStamp> stamp_inputs(const std::filesystem::path& sample, const io::InputSettings& settings);

/// A measure of the work in a sample, from the size of its file; 0 if it has none.
std::uintmax_t estimate_work(const std::filesystem::path& sample);

}  // namespace trellis::reco

#include <fmt/format.h>

#include <io/condition_files.hpp>
#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/output_folder.hpp>
#include <io/sample_digits.hpp>
#include <map>
#include <reco/jobs.hpp>

namespace trellis::reco {

std::vector<Job> plan_jobs(const std::vector<std::string>& samples, const std::filesystem::path& output) {
  if (output.empty()) throw std::invalid_argument("the name of the result folder is empty");
  if (samples.size() == 1) return {{samples.front(), output}};
  if (io::is_sample(output)) throw io::OutputError{output, "holds a sample, which is never written over"};

  std::vector<Job> jobs;
  std::map<std::filesystem::path, std::string> sample_of;
  for (const std::string& sample : samples) {
    const std::filesystem::path folder =
        (std::filesystem::current_path() / sample / "").lexically_normal().parent_path();
    const std::filesystem::path result = output / folder.filename();
    if (const auto [earlier, is_new] = sample_of.emplace(result, sample); !is_new) {
      throw std::invalid_argument(
          fmt::format("the samples {} and {} would both be written to {}", earlier->second, sample, result.string()));
    }
    jobs.push_back({sample, result});
  }
  return jobs;
}

std::vector<io::FileStamp> stamp_inputs(const std::filesystem::path& sample, const io::InputSettings& settings) {
  std::vector stamps{io::FileStamp{io::find_input(sample)}, io::FileStamp{sample / "detector.json"}};
  for (const auto& [key, file] : io::map_files_of(sample / "detector.json")) stamps.emplace_back(file);
  for (const std::string& name : {settings.triggers, settings.peripheral_triggers, settings.vertices}) {
    if (!name.empty()) stamps.emplace_back(io::locate(name, sample));
  }
  return stamps;
}

std::uintmax_t estimate_work(const std::filesystem::path& sample) {
  try {
    return io::estimate_hits(io::find_input(sample));
  } catch (const std::runtime_error&) {
    return 0;  // the rank that gets the sample reports its fault
  }
}

}  // namespace trellis::reco

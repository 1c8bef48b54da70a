#include <fmt/format.h>

#include <io/check_argument.hpp>
#include <io/files.hpp>
#include <io/output_folder.hpp>
#include <io/sample_digits.hpp>
#include <io/sample_truth.hpp>

namespace trellis::io {
namespace {

void check_digits(const Geometry& geometry, std::span<const Digit> digits) {
  for (const Digit& digit : digits) {
    const bool has_module = digit.pixel.module >= 0 && digit.pixel.module < std::ssize(geometry.modules);
    if (const auto fault = has_module ? fault_of_digit(geometry, digit) : "is on no module")
      throw std::invalid_argument{fmt::format("digit {} {}", &digit - digits.data(), *fault)};
  }
}

}  // namespace

void write_sample(const std::filesystem::path& folder, const Sample& sample, HitsFormat format) {
  validate(sample.geometry);
  check_hits(sample.geometry, sample.hits);
  OutputFolder output{folder, FolderKind::sample};
  write_sample_files(output.path(), sample.geometry, sample.hits, format);
  output.commit();
}

void write_sample(const std::filesystem::path& folder, const LabelledSample& sample, HitsFormat format) {
  validate(sample.geometry);
  check_hits(sample.geometry, sample.hits);
  check_argument(sample.truth.size() == sample.hits.size(), "a sample's truth needs one entry for each hit");
  if (sample.digits) check_digits(sample.geometry, *sample.digits);
  OutputFolder output{folder, FolderKind::sample};
  write_labelled_files(output.path(), sample, format);
  output.commit();
}

}  // namespace trellis::io

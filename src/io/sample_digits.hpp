#pragma once

#include <filesystem>
#include <geometry/geometry.hpp>
#include <io/sample.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

/// The digits of a sample: digits.csv, digits.csv.gz or digits.bin.
namespace trellis::io {

/// The file of a folder's digits, if reconstruction starts from them. Hits beside digits and modules are a reference
/// for scoring.
std::optional<std::filesystem::path> find_digits(const std::filesystem::path& folder);

/// That file, or else the one of the hits.
std::filesystem::path find_input(const std::filesystem::path& folder);

/// Why a digit, with a valid index of a module, cannot be of that detector; or nothing.
std::optional<std::string> fault_of_digit(const Geometry& geometry, const Digit& digit);

/// The pixel of a module, for numbers that may not fit. One beyond the limit is on no module.
Pixel pixel_at(int module, std::int64_t column, std::int64_t row);

class DigitFile;

/// Reads detector.json and the modules, and then the digits in portions. It refuses one that is on no pixel.
class DigitReader {
 public:
  explicit DigitReader(const std::filesystem::path& folder, const StoredCalibration* calibration = nullptr);

  [[nodiscard]] const Geometry& geometry() const { return *geometry_; }

  /// Appends at most `count` of the next digits, and returns whether more may follow.
  bool read(std::size_t count, std::vector<Digit>& digits);
  /// All digits, whatever was read before.
  std::vector<Digit> read_all();

  /// The share of the file that has been read.
  [[nodiscard]] double progress() const;

 private:
  [[nodiscard]] std::shared_ptr<DigitFile> open() const;

  std::filesystem::path path_;
  std::unique_ptr<const Geometry> geometry_;  ///< the file refers to it
  std::shared_ptr<DigitFile> file_;
};

/// Writes the digits alone into a folder that exists, in the order of their frames' start.
void write_digits(const std::filesystem::path& folder, const Geometry& geometry, std::vector<Digit> digits,
                  HitsFormat format = HitsFormat::gzipped_csv);

}  // namespace trellis::io

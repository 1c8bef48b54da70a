#pragma once

#include <io/sample_digits.hpp>
#include <reco/time_order.hpp>

namespace trellis::reco {

/// A sample's digits on their way from its file to the clustering. It holds those whose frames may still get more.
class DigitQueue {
 public:
  /// A portion is so many digits.
  DigitQueue(const std::filesystem::path& sample, std::size_t portion,
             const io::StoredCalibration* calibration = nullptr);

  [[nodiscard]] const Geometry& geometry() const { return reader_.geometry(); }
  [[nodiscard]] double progress() const { return reader_.progress(); }

  /// Reads the next portion. Another thread may meanwhile use the digits that are `complete`.
  void read();
  /// Whether no portion follows the one that was read.
  [[nodiscard]] bool is_last() const { return is_last_; }

  /// Lets go of the complete digits, and takes in the portion that was read. Returns the time before which all frames
  /// that start are now complete, or nothing if the portion breaks the time order.
  std::optional<std::int64_t> advance();
  /// Reads all digits anew, which makes them complete.
  void load_whole();

  [[nodiscard]] std::span<const Digit> complete() const { return std::span{held_}.first(complete_); }

 private:
  io::DigitReader reader_;
  std::size_t portion_;
  TimeOrder order_;
  std::vector<Digit> next_, held_;
  std::size_t complete_ = 0;  ///< the first so many of `held_`
  bool is_last_ = false;
};

}  // namespace trellis::reco

#pragma once

#include <cstdint>
#include <geometry/geometry.hpp>
#include <optional>
#include <reco/portion.hpp>

namespace trellis::reco {

/// Follows the portions of a file while they are roughly in time order: no frame of one may start more than a frame
/// length before any frame of the last portion but one.
class TimeOrder {
 public:
  explicit TimeOrder(const Geometry& geometry);

  /// Takes the next portion. Returns the time before which neither it nor a later one has a frame, or nothing if it
  /// breaks the order.
  std::optional<std::int64_t> closed_by(const Extent& portion);

 private:
  std::int64_t slack_ = 0;  ///< ns; the longest frame, as a file may be sorted by the frames' ends or numbers
  /// What the portions so far demand of the next one, and of the one after it.
  std::int64_t next_from_ = start_of_time, later_from_ = start_of_time;
};

}  // namespace trellis::reco

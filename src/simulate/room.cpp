#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>
#include <algorithm>
#include <io/check_argument.hpp>
#include <io/sample_truth.hpp>
#include <simulate/room.hpp>

namespace trellis::simulation {
namespace {

constexpr double most_objects = 2e8;  // particles or noise hits; their hits still fit the tracker's indices

/// A hit is held with its truth as a record, in the buffer of the sort, and in the sample.
constexpr double bytes_per_hit = 2.5 * (sizeof(Hit) + sizeof(std::uint64_t) + sizeof(TrueCrossing));

/// The machine's memory, or what a limit leaves the process of it.
double usable_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return std::min(static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)),
                  static_cast<double>(limit.rlim_cur));
}

void require_room(double count, const char* objects, double bytes_each) {
  constexpr double gigabyte = 1e9;
  check_argument(count <= most_objects,
                 fmt::format("these settings make about {:.2g} {}; the limit is {:.2g}", count, objects, most_objects));
  check_argument(
      count * bytes_each <= usable_bytes(),
      fmt::format("these settings make about {:.2g} {}, which need {:.1f} GB of memory where there are {:.1f}; "
                  "make several smaller samples, each with its own seed",
                  count, objects, count * bytes_each / gigabyte, usable_bytes() / gigabyte));
}

}  // namespace

void require_room_for_hits(double count, const char* objects) { require_room(count, objects, bytes_per_hit); }

void require_room_for_particles(double count, const Geometry& geometry) {
  // A particle crosses the barrels, or the disks of one side.
  const LayerCounts counts = count_layers(geometry);
  require_room(count, "particles",
               bytes_per_hit * std::max({counts.barrels, counts.forward_disks, counts.backward_disks}));
}

}  // namespace trellis::simulation

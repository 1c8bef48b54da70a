#pragma once

#include <nlohmann/json_fwd.hpp>
#include <tracking/result.hpp>

namespace trellis::io {

/// The `health` of summary.json. A figure that could not be measured is null.
nlohmann::ordered_json health_json(const Geometry& geometry, const Counters& counters, const Health& health);

}  // namespace trellis::io

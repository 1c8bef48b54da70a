#pragma once

#include <span>
#include <string>
#include <tracking/plan.hpp>
#include <tracking/settings.hpp>

namespace trellis::io {

/// The plan of each pass as a table, in TOML comments.
std::string format_plan(const Settings& settings, std::span<const PassPlan> plans);

}  // namespace trellis::io

#include <fmt/format.h>

#include <back_end/back_end.hpp>
#include <command/subcommand.hpp>

namespace trellis::command {

std::string version() { return fmt::format("trellis {} ({})", TRELLIS_VERSION, back_end::description()); }

}  // namespace trellis::command

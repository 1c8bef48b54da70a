#include <fmt/core.h>

#include <Kokkos_Core.hpp>
#include <command/subcommand.hpp>

namespace trellis::command {

std::string version() {
  constexpr int base = 100;  // Kokkos gives each part of its version two digits
  return fmt::format("trellis {} (Kokkos {}.{}.{}, {} back end)", TRELLIS_VERSION, KOKKOS_VERSION / base / base,
                     KOKKOS_VERSION / base % base, KOKKOS_VERSION % base, Kokkos::DefaultExecutionSpace::name());
}

}  // namespace trellis::command

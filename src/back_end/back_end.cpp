#include <back_end/back_end.hpp>
#include <reco/kokkos_scope.hpp>

namespace trellis::back_end {

std::shared_ptr<const void> start(int threads) {
  struct Running {
    Kokkos::ScopeGuard guard;
    explicit Running(int count) : guard{reco::start_kokkos(count)} {}
  };
  return std::make_shared<Running>(threads);
}

std::string description() {
  constexpr int base = 100;  // Kokkos gives each part of its version two digits
  return "Kokkos " + std::to_string(KOKKOS_VERSION / base / base) + "." + std::to_string(KOKKOS_VERSION / base % base) +
         "." + std::to_string(KOKKOS_VERSION % base) + ", " + Kokkos::DefaultExecutionSpace::name() + " back end";
}

}  // namespace trellis::back_end

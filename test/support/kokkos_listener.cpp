#define CATCH_CONFIG_EXTERNAL_INTERFACES
#include <Kokkos_Core.hpp>
#include <catch2/catch.hpp>

namespace {

/// Keeps Kokkos running for as long as the tests do.
struct KokkosListener : Catch::TestEventListenerBase {
  using TestEventListenerBase::TestEventListenerBase;

  void testRunStarting(const Catch::TestRunInfo& /*unused*/) override { Kokkos::initialize(); }
  void testRunEnded(const Catch::TestRunStats& /*unused*/) override { Kokkos::finalize(); }
};

}  // namespace

CATCH_REGISTER_LISTENER(KokkosListener)

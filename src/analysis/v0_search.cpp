#include <analysis/v0_search.hpp>
#include <memory>
#include <tracking/v0_finder.hpp>

namespace trellis::kernels {

V0Search make_v0_search(const Geometry& geometry, const FitSettings& fit, const V0Settings& settings) {
  const Kokkos::DefaultExecutionSpace space;
  return [space, finder = std::make_shared<V0Finder<>>(space, geometry, fit, settings)](const Result& result) {
    return finder->run(space, result);
  };
}

}  // namespace trellis::kernels

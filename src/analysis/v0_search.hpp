#pragma once

#include <functional>
#include <tracking/v0.hpp>

/// The library's V0Finder on the default execution space, behind a header that needs neither Kokkos nor Eigen.
namespace trellis::kernels {

using V0Search = std::function<V0List(const Result&)>;

/// Throws as V0Finder's constructor does.
V0Search make_v0_search(const Geometry& geometry, const FitSettings& fit, const V0Settings& settings);

}  // namespace trellis::kernels

#pragma once

#include <memory>
#include <tracking/describe.hpp>
#include <tracking/detector/detector_model.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

using HostDetectorView = DetectorView<Kokkos::HostSpace>;

template <class T>
View<const T, Kokkos::HostSpace> view_of(const std::vector<T>& values) {
  return View<const T, Kokkos::HostSpace>(values.data(), values.size());
}

/// A DetectorView that owns its tables, for code that runs on the host, outside kernels.
class HostDetector {
 public:
  /// Only a fit needs a telescope sheared.
  enum class Use { propagation, fit };

  HostDetector(const Geometry& geometry, const FitSettings& settings, Use use = Use::propagation) {
    trellis::validate(geometry);
    trellis::validate(Settings{.fit = settings});
    model_ = std::make_shared<const DetectorModel>(geometry, settings, use == Use::fit ? shear_for(geometry) : Shear{});
    view_ = model_->view<Kokkos::HostSpace>([](const auto& values) { return view_of(values); });
  }

  const HostDetectorView& operator*() const { return view_; }
  const HostDetectorView* operator->() const { return &view_; }
  [[nodiscard]] View<const ModulePlane, Kokkos::HostSpace> modules() const { return view_of(model_->modules()); }

 private:
  std::shared_ptr<const DetectorModel> model_;
  HostDetectorView view_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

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

/// In GeV; the range is that of FitSettings::mass.
inline void require_mass(float mass) {
  if (!(mass >= 1e-4F && mass <= 100)) throw std::invalid_argument("a mass must be from 0.0001 to 100 GeV");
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

  /// The same detector for particles of another mass. It shares the tables.
  [[nodiscard]] HostDetector with_mass(float mass) const {
    require_mass(mass);
    HostDetector other = *this;
    other.view_.model.mass = mass;
    return other;
  }

  const HostDetectorView& operator*() const { return view_; }
  const HostDetectorView* operator->() const { return &view_; }
  [[nodiscard]] View<const ModulePlane, Kokkos::HostSpace> modules() const { return view_of(model_->modules()); }

 private:
  std::shared_ptr<const DetectorModel> model_;
  HostDetectorView view_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET

#pragma once

#include <memory>
#include <tracking/describe.hpp>
#include <tracking/propagation/survey.hpp>

namespace trellis::detail {

/// A Layout for code that runs on the host, outside kernels.
class HostLayout {
 public:
  HostLayout(const Geometry& geometry, const FitSettings& settings) {
    validate(geometry);
    validate(Settings{.fit = settings});
    survey_ = std::make_shared<const Survey>(geometry, settings);
    layout_ = survey_->layout([]<class T>(const std::vector<T>& values) {
      return Array<T>(const_cast<T*>(values.data()), std::ssize(values));  // a Layout is only read
    });
  }

  const Layout& operator*() const { return layout_; }
  const Layout* operator->() const { return &layout_; }

 private:
  std::shared_ptr<const Survey> survey_;
  Layout layout_;
};

}  // namespace trellis::detail

#pragma once

#include <stdexcept>

namespace trellis {

/// The memory allowed does not even hold the index of the input.
struct OutOfMemory : std::runtime_error {
  OutOfMemory() : std::runtime_error{"the working memory allowed is too small for this input"} {}
};

}  // namespace trellis

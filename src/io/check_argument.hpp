#pragma once

#include <stdexcept>
#include <string>

namespace trellis {

/// Throws std::invalid_argument, as the library does, for a value that a caller should not have given.
inline void check_argument(bool holds, const std::string& message) {
  if (!holds) throw std::invalid_argument{message};
}

}  // namespace trellis

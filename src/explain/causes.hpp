#pragma once

#include <string>
#include <string_view>
#include <tracking/losses.hpp>

namespace trellis::explain {

/// A cause of loss in words.
struct Reason {
  std::string_view stage;
  std::string_view cut;        ///< the setting to change, where there is one
  std::string_view meaning{};  ///< may name {value} and {limit}
};

Reason reason_for(const Loss& loss);

/// The meaning, with its numbers filled in.
std::string describe(const Loss& loss);

}  // namespace trellis::explain

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trellis::io {

/// Tells the user, on standard error, of something that does not stop the work.
void warn(const std::string& message);

/// The user's text in quotes, shortened and without control characters, for use in a message.
std::string excerpt(std::string_view text);

template <class Words>
std::string join(const Words& words, std::string_view separator = ", ") {
  std::string text;
  for (const auto& word : words) (text += text.empty() ? "" : separator) += word;
  return text;
}

/// The one of `known` that `word` is probably a misspelling of.
std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& known);

/// The text of errno.
std::string system_cause();

}  // namespace trellis::io

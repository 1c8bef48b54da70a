#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace trellis::io {

/// One word more than the text has separators, so empty ones too.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> words;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    words.emplace_back(text.substr(start, end - start));
  }
  return words;
}

}  // namespace trellis::io

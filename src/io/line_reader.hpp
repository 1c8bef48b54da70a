#pragma once

#include <cstdint>
#include <io/input_file.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace trellis::io {

/// The lines of a text file, whichever of LF, CRLF and CR ends them, in memory that does not grow with the file.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path);

  /// The next line without its end, valid until the next call.
  std::optional<std::string_view> next();

  /// Of the last line, from 1.
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }
  [[nodiscard]] double progress() const { return file_.progress(); }

 private:
  bool refill();

  InputFile file_;
  std::vector<char> buffer_;
  std::string_view unread_;
  char line_end_ = '\n';
  std::int64_t number_ = 0;
};

}  // namespace trellis::io

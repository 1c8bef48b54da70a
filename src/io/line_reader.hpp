#pragma once

#include <cstdint>
#include <exception>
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

  /// Hands the next lines, at most so many, to a reader of their own. It also meets any fault of the file among them.
  LineReader split_off(std::size_t lines);

  /// Whether a line may still come.
  [[nodiscard]] bool has_more() const { return !ended_; }
  /// Of the last line, from 1.
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] double progress() const { return file_ ? file_->progress() : 1; }

 private:
  LineReader() = default;
  bool refill();

  std::filesystem::path path_;
  std::optional<InputFile> file_;  ///< none in a reader that was split off
  std::exception_ptr fault_;       ///< met while splitting; it is thrown after the last line
  bool ended_ = false;
  std::vector<char> buffer_;
  std::string_view unread_;
  char line_end_ = '\n';
  std::int64_t number_ = 0;
};

}  // namespace trellis::io

#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

struct gzFile_s;

namespace trellis::io {

/// The bytes of a file, decompressed if it is gzipped. Every failure, truncation included, is an InputError.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  /// Returns the number of bytes read, which is less than asked for only at the end.
  std::size_t read(std::span<char> buffer);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::uint64_t bytes_read_ = 0;
};

/// The whole text of a small file, without a byte-order mark.
std::string read_document(const std::filesystem::path& path);

}  // namespace trellis::io

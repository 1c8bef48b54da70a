#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct z_stream_s;

namespace trellis::io {

/// The bytes of a file, decompressed if it is gzipped. Every failure, truncation included, is an InputError.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  /// Returns the number of bytes read, which is less than asked for only at the end.
  std::size_t read(std::span<char> buffer);

  /// The same for the stored bytes at an offset. It leaves `read` where it was, and threads may call it at once.
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// The share of the file that has been read.
  [[nodiscard]] double progress() const;

 private:
  std::size_t read_stored(std::span<char> buffer);
  std::size_t decompress(std::span<char> buffer);

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  /// Null for a plain file. zlib's own gzread would pass over anything after the compressed data in silence.
  std::shared_ptr<z_stream_s> gzip_;
  std::vector<char> compressed_;
  bool within_member_ = false;
  std::uint64_t stored_bytes_ = 0, decompressed_bytes_ = 0;
};

/// The start of a text file without its byte-order mark. UTF-16 is refused.
std::string_view skip_byte_order_mark(const std::filesystem::path& path, std::string_view start);

/// The whole text of a small file, without a byte-order mark, and with LF for line ends if they were CR.
std::string read_document(const std::filesystem::path& path);

}  // namespace trellis::io

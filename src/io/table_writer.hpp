#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <future>
#include <io/table_format.hpp>
#include <memory>
#include <string_view>
#include <vector>

namespace trellis::io {

/// Bytes that are printed in place. It keeps its storage when it is cleared.
class ByteBuffer {
 public:
  /// Where up to so many bytes may be added. `end_at` then says how far they went.
  char* room_for(std::size_t bytes) {
    constexpr std::size_t step = 1 << 14;  // bytes; growing by less would cost time, and by more memory
    if (storage_.size() < size_ + bytes) storage_.resize(size_ + bytes + step);
    return storage_.data() + size_;
  }
  void end_at(const char* end) { size_ = end - storage_.data(); }
  void clear() { size_ = 0; }

  [[nodiscard]] std::string_view bytes() const { return {storage_.data(), size_}; }

 private:
  std::vector<char> storage_;
  std::size_t size_ = 0;
};

/// Writes a large table: all threads print its rows, and one more writes them while the caller goes on.
/// Every failure is an OutputError.
class TableWriter {
 public:
  /// Adds a row to a buffer. Several threads call it at once.
  using PrintRow = std::function<void(std::size_t row, ByteBuffer& buffer)>;

  /// The file begins with room for a header.
  TableWriter(std::filesystem::path path, std::size_t header_bytes, int threads);

  void append(std::size_t rows, const PrintRow& print);
  /// Must be called: only then is the file complete. The header comes last, as it may have to count the rows.
  Checksum close(std::string_view header);

 private:
  struct Piece {
    ByteBuffer buffer;
    Checksum checksum;
  };

  void seek(std::size_t offset);
  void write(std::string_view bytes);
  void write_pieces(std::size_t count);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  int threads_;
  Checksum rows_checksum_;
  std::vector<Piece> printing_, printed_;
  std::future<void> writing_;  ///< of `printed_`; the last member, so that it ends before the others
};

}  // namespace trellis::io

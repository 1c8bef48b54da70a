#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <io/errors.hpp>
#include <io/input_file.hpp>
#include <io/limits.hpp>
#include <io/messages.hpp>

namespace trellis::io {
namespace {

constexpr unsigned zlib_buffer_bytes = 1 << 15;
constexpr std::size_t document_chunk_bytes = 1 << 14;

}  // namespace

InputFile::InputFile(std::filesystem::path path) : path_{std::move(path)}, file_{gzopen(path_.c_str(), "rb"), gzclose} {
  if (!file_) throw InputError{path_, "cannot be opened: " + system_cause()};
  gzbuffer(file_.get(), zlib_buffer_bytes);
}

std::size_t InputFile::read(std::span<char> buffer) {
  const std::size_t count = gzfread(buffer.data(), 1, buffer.size(), file_.get());
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) throw InputError{path_, "cannot be read: " + system_cause()};
  if (error == Z_BUF_ERROR) throw InputError{path_, "the gzip file is truncated"};
  if (error != Z_OK) throw InputError{path_, "the gzip file is corrupt"};

  bytes_read_ += count;
  if (gzdirect(file_.get()) == 0 && bytes_read_ > limits::always_decompressed_bytes) {
    const auto compressed = static_cast<std::uint64_t>(gzoffset(file_.get()));
    if (bytes_read_ > limits::decompressed_bytes || bytes_read_ / limits::compression_ratio > compressed) {
      throw InputError{path_, fmt::format("decompresses beyond the limit of {} times its size or {} bytes",
                                          limits::compression_ratio, limits::decompressed_bytes)};
    }
  }
  return count;
}

double InputFile::progress() const {
  std::error_code unknown;  // the size is then huge
  const std::uintmax_t bytes = std::max<std::uintmax_t>(file_size(path_, unknown), 1);
  return std::clamp(static_cast<double>(gzoffset(file_.get())) / static_cast<double>(bytes), 0.0, 1.0);
}

std::string_view skip_byte_order_mark(const std::filesystem::path& path, std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") || start.find('\0') < 2) {
    throw InputError{path, "is UTF-16 or not text; save it as UTF-8"};
  }
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  while (start.starts_with(mark)) start.remove_prefix(mark.size());
  return start;
}

std::string read_document(const std::filesystem::path& path) {
  InputFile file{path};
  std::string text;
  std::array<char, document_chunk_bytes> chunk{};
  while (const std::size_t count = file.read(chunk)) {
    text.append(chunk.data(), count);
    if (text.size() > limits::document_bytes) {
      throw InputError{path, fmt::format("is larger than the limit of {} bytes", limits::document_bytes)};
    }
  }
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return std::string{skip_byte_order_mark(path, text)};
}

}  // namespace trellis::io

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <io/errors.hpp>
#include <io/input_file.hpp>
#include <io/limits.hpp>
#include <io/messages.hpp>

namespace trellis::io {
namespace {

constexpr std::size_t compressed_chunk_bytes = 1 << 15, document_chunk_bytes = 1 << 14;  // stay in cache

std::shared_ptr<z_stream> start_gzip() {
  constexpr int gzip_wrapper = 16;  // added to the window's bits, as zlib.h says
  std::shared_ptr<z_stream> stream{new z_stream{}, [](z_stream* done) {
                                     inflateEnd(done);
                                     delete done;
                                   }};
  if (inflateInit2(stream.get(), MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc{};
  return stream;
}

}  // namespace

InputFile::InputFile(std::filesystem::path path)
    : path_{std::move(path)}, file_{std::fopen(path_.c_str(), "rb"), std::fclose} {
  if (!file_) throw InputError{path_, "cannot be opened: " + system_cause()};
  // No text starts with this control character, and one byte can be put back even into a pipe.
  constexpr int first_of_gzip = 0x1F;
  if (std::ungetc(std::fgetc(file_.get()), file_.get()) == first_of_gzip) gzip_ = start_gzip();
}

std::size_t InputFile::read(std::span<char> buffer) {
  if (!gzip_) return read_stored(buffer);
  const std::size_t count = decompress(buffer);
  decompressed_bytes_ += count;
  const std::uint64_t allowed = std::clamp(stored_bytes_ * limits::compression_ratio, limits::always_decompressed_bytes,
                                           limits::decompressed_bytes);
  if (decompressed_bytes_ > allowed) {
    throw InputError{path_, fmt::format("decompresses beyond the limit of {} times its size or {} bytes",
                                        limits::compression_ratio, limits::decompressed_bytes)};
  }
  return count;
}

std::size_t InputFile::read_at(std::uint64_t offset, std::span<char> buffer) const {
  const ssize_t count = ::pread(fileno(file_.get()), buffer.data(), buffer.size(), static_cast<off_t>(offset));
  if (count < 0) throw InputError{path_, "cannot be read: " + system_cause()};
  return count;
}

std::size_t InputFile::read_stored(std::span<char> buffer) {
  const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
  if (std::ferror(file_.get()) != 0) throw InputError{path_, "cannot be read: " + system_cause()};
  stored_bytes_ += count;
  return count;
}

std::size_t InputFile::decompress(std::span<char> buffer) {
  z_stream& stream = *gzip_;
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = static_cast<uInt>(buffer.size());
  while (stream.avail_out > 0) {
    if (stream.avail_in == 0) {
      compressed_.resize(compressed_chunk_bytes);
      stream.avail_in = static_cast<uInt>(read_stored(compressed_));
      stream.next_in = reinterpret_cast<Bytef*>(compressed_.data());
      if (stream.avail_in == 0 && !within_member_) break;
    }
    if (!within_member_ && *stream.next_in == 0) {  // tapes and archives pad a file with zeros
      ++stream.next_in;
      --stream.avail_in;
      continue;
    }
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) throw InputError{path_, "the gzip file is truncated"};
    if (status != Z_OK && status != Z_STREAM_END) {
      throw InputError{path_, "the gzip file is corrupt, or something was appended to it"};
    }
    within_member_ = status == Z_OK;
    if (!within_member_) inflateReset(&stream);  // files joined by cat are one file
  }
  return buffer.size() - stream.avail_out;
}

double InputFile::progress() const {
  std::error_code unknown;  // the size is then huge
  const std::uintmax_t bytes = std::max<std::uintmax_t>(file_size(path_, unknown), 1);
  return std::min(static_cast<double>(stored_bytes_) / static_cast<double>(bytes), 1.0);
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

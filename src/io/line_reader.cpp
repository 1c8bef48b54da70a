#include <fmt/format.h>

#include <cstring>
#include <io/errors.hpp>
#include <io/limits.hpp>
#include <io/line_reader.hpp>

namespace trellis::io {
namespace {

constexpr std::size_t chunk_bytes = 1 << 17;  // stays in cache

}  // namespace

LineReader::LineReader(const std::filesystem::path& path) : path_{path}, file_{path} {
  refill();
  unread_ = skip_byte_order_mark(path, unread_);
  if (unread_.find('\n') == std::string_view::npos && unread_.find('\r') != std::string_view::npos) line_end_ = '\r';
}

bool LineReader::refill() {
  if (fault_) std::rethrow_exception(fault_);
  if (!file_) return false;
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  if (buffer_.size() < kept + chunk_bytes) buffer_.resize(kept + chunk_bytes);
  const std::size_t count = file_->read(std::span{buffer_}.subspan(kept, chunk_bytes));
  unread_ = {buffer_.data(), kept + count};
  return count > 0;
}

std::optional<std::string_view> LineReader::next() {
  std::size_t end = unread_.find(line_end_);
  while (end == std::string_view::npos && unread_.size() <= limits::line_bytes && refill()) {
    end = unread_.find(line_end_);
  }
  ended_ = unread_.empty();
  if (ended_) return std::nullopt;

  ++number_;
  std::string_view line = unread_.substr(0, end);
  if (line.size() > limits::line_bytes) {
    throw InputError{path(), number_, fmt::format("the line is longer than the limit of {} bytes", limits::line_bytes)};
  }
  unread_.remove_prefix(end == std::string_view::npos ? line.size() : end + 1);
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

LineReader LineReader::split_off(std::size_t lines) {
  LineReader part;
  part.path_ = path_;
  part.line_end_ = line_end_;
  part.number_ = number_;
  part.buffer_.reserve(chunk_bytes / 2);
  try {
    for (std::optional<std::string_view> line; lines > 0 && part.buffer_.size() < chunk_bytes && (line = next());
         --lines) {
      part.buffer_.insert(part.buffer_.end(), line->begin(), line->end());
      part.buffer_.push_back(line_end_);
    }
  } catch (const InputError&) {
    part.fault_ = fault_ = std::current_exception();
    unread_ = {};  // nothing is read beyond it
  }
  part.unread_ = {part.buffer_.data(), part.buffer_.size()};
  return part;
}

}  // namespace trellis::io

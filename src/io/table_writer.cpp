#include <fcntl.h>

#include <algorithm>
#include <io/errors.hpp>
#include <io/messages.hpp>
#include <io/parallel.hpp>
#include <io/table_writer.hpp>

namespace trellis::io {
namespace {

constexpr std::size_t rows_per_piece = 1024;     // stay in cache until their checksum is taken
constexpr std::size_t pieces_per_thread = 48;    // in memory at a time; they hold the tracks of a stream's portion
constexpr std::size_t worth_sending_pieces = 8;  // beside fewer, a thread for the disk costs more than it saves

/// Lets the disk start on the first bytes of a file, so that little is left to wait for when its folder is committed.
void send_to_disk([[maybe_unused]] std::FILE* file, [[maybe_unused]] std::uint64_t bytes) {
#ifdef SYNC_FILE_RANGE_WRITE
  if (bytes > 0) sync_file_range(fileno(file), 0, static_cast<off_t>(bytes), SYNC_FILE_RANGE_WRITE);
#endif
}

}  // namespace

TableWriter::TableWriter(std::filesystem::path path, std::size_t header_bytes, int threads)
    : path_{std::move(path)}, file_{std::fopen(path_.c_str(), "wb"), std::fclose}, threads_{threads} {
  if (!file_) fail();
  std::setbuf(file_.get(), nullptr);  // the pieces are large
  seek(header_bytes);
}

void TableWriter::append(std::size_t rows, const PrintRow& print) {
  const std::size_t rows_at_once = rows_per_piece * pieces_per_thread * threads_;
  for (std::size_t first = 0; first < rows; first += rows_at_once) {
    const std::size_t pieces = count_pieces(std::min(rows - first, rows_at_once), rows_per_piece);
    printing_.resize(std::max(printing_.size(), pieces));
    parallel_for(threads_, pieces, [&](std::size_t index) {
      Piece piece{std::move(printing_[index].buffer)};  // in place, it would share a cache line with another thread's
      piece.buffer.clear();
      const std::size_t begin = first + index * rows_per_piece, end = std::min(begin + rows_per_piece, rows);
      for (std::size_t row = begin; row < end; ++row) print(row, piece.buffer);
      piece.checksum.add(piece.buffer.bytes());
      printing_[index] = std::move(piece);
    });
    if (writing_.valid()) writing_.get();
    printing_.swap(printed_);
    writing_ = std::async(std::launch::async, &TableWriter::write_pieces, this, pieces);
  }
}

Checksum TableWriter::close(std::string_view header) {
  if (writing_.valid()) writing_.get();
  seek(0);
  write(header);
  if (std::fclose(file_.release()) != 0) fail();
  Checksum whole;
  whole.add(header);
  whole.add(rows_checksum_);
  return whole;
}

void TableWriter::seek(std::size_t offset) {
  if (std::fseek(file_.get(), static_cast<long>(offset), SEEK_SET) != 0) fail();
}

void TableWriter::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void TableWriter::write_pieces(std::size_t count) {
  std::future<void> sending;
  if (count >= worth_sending_pieces)
    sending = std::async(std::launch::async, send_to_disk, file_.get(), rows_checksum_.bytes);
  for (std::size_t index = 0; index < count; ++index) {
    write(printed_[index].buffer.bytes());
    rows_checksum_.add(printed_[index].checksum);
  }
}

void TableWriter::fail() const { throw OutputError{path_, "cannot be written: " + system_cause()}; }

}  // namespace trellis::io

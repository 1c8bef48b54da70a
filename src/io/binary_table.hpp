#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <io/input_file.hpp>
#include <io/output_file.hpp>
#include <span>
#include <string>

/// What hits.bin and digits.bin share: a header, and records of one size.
namespace trellis::io {

struct BinaryFormat {
  std::array<char, 8> magic;
  const char* item;                             ///< such as "hit"
  std::span<const std::uint32_t> record_bytes;  ///< by version, from 1
};

/// Reads the records of a file whose header and size it has checked. Every failure is an InputError.
class BinaryReader {
 public:
  BinaryReader(const std::filesystem::path& path, const BinaryFormat& format);

  [[nodiscard]] std::uint32_t version() const { return version_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Fills `records`, which must be of the file's version. Threads may call it at once.
  template <class Record>
  void read(std::size_t first, std::span<Record> records) const {
    read_bytes(first * sizeof(Record), {reinterpret_cast<char*>(records.data()), records.size_bytes()});
  }

  [[noreturn]] void fail_at(std::size_t record, const std::string& cause) const;

 private:
  void read_bytes(std::size_t offset, std::span<char> bytes) const;

  InputFile file_;
  std::uint32_t version_ = 0;
  std::size_t size_ = 0;
};

class BinaryWriter {
 public:
  BinaryWriter(const std::filesystem::path& path, const BinaryFormat& format, std::uint32_t version, std::size_t size);

  template <class Record>
  void write(const Record& record) {
    file_.write({reinterpret_cast<const char*>(&record), sizeof record});
  }
  void close() { file_.close(); }

 private:
  OutputFile file_;
};

}  // namespace trellis::io

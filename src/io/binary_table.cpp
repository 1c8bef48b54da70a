#include <fmt/format.h>

#include <bit>
#include <io/binary_table.hpp>
#include <io/errors.hpp>

namespace trellis::io {
namespace {

struct BinaryHeader {
  std::array<char, 8> magic{};
  std::uint32_t version = 0, record_bytes = 0;
  std::uint64_t records = 0;
};

static_assert(std::endian::native == std::endian::little && sizeof(BinaryHeader) == 24, "as docs/formats.md has it");

}  // namespace

BinaryReader::BinaryReader(const std::filesystem::path& path, const BinaryFormat& format) : file_{path} {
  BinaryHeader header;
  if (file_.read({reinterpret_cast<char*>(&header), sizeof header}) != sizeof header)
    throw InputError{path, "the file is truncated"};
  if (header.magic != format.magic)
    throw InputError{path, fmt::format("is not a binary file of Trellis {}s", format.item)};
  const std::span<const std::uint32_t> sizes = format.record_bytes;
  if (header.version < 1 || header.version > sizes.size() || header.record_bytes != sizes[header.version - 1]) {
    std::string known;
    for (std::size_t i = 0; i < sizes.size(); ++i)
      known += fmt::format("{}version {} with {}", i > 0 ? ", and " : "", i + 1, sizes[i]);
    throw InputError{path, fmt::format("has version {} with {} bytes a {}; this Trellis reads {}", header.version,
                                       header.record_bytes, format.item, known)};
  }
  const std::uintmax_t bytes = file_size(path);
  if (header.records > bytes / header.record_bytes || bytes != sizeof header + header.records * header.record_bytes) {
    throw InputError{
        path, fmt::format("is truncated or damaged: {} bytes cannot be {} {}s", bytes, header.records, format.item)};
  }
  version_ = header.version;
  size_ = header.records;
}

void BinaryReader::read_bytes(std::size_t offset, std::span<char> bytes) const {
  if (file_.read_at(sizeof(BinaryHeader) + offset, bytes) != bytes.size())
    throw InputError{file_.path(), "the file is truncated"};
}

void BinaryReader::fail_at(std::size_t record, const std::string& cause) const {
  throw InputError{file_.path(), fmt::format("record {}: {}", record, cause)};
}

BinaryWriter::BinaryWriter(const std::filesystem::path& path, const BinaryFormat& format, std::uint32_t version,
                           std::size_t size)
    : file_{path} {
  write(BinaryHeader{format.magic, version, format.record_bytes[version - 1], size});
}

}  // namespace trellis::io

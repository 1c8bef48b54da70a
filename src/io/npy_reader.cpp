#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <io/digits.hpp>
#include <io/npy_reader.hpp>

namespace trellis::io {
namespace {

/// Prints a field as that one of `Numbers` which it is.
template <class... Numbers>
std::string print_field(const NpyField& field, const char* bytes) {
  std::array<char, longest_number> text{};
  char* end = text.data();
  const auto print_if_is = [&]<class Number>(Number number) {
    if (field.kind != npy_field<Number>().kind || field.bytes != sizeof number) return;
    std::memcpy(&number, bytes, sizeof number);
    end = print_number(text.data(), number);
  };
  (print_if_is(Numbers{}), ...);
  return {text.data(), end};
}

void read_exactly(InputFile& file, std::span<char> bytes) {
  if (file.read(bytes) != bytes.size()) throw InputError{file.path(), "the file is truncated"};
}

}  // namespace

NpyReader::NpyReader(const std::filesystem::path& path, const std::vector<std::string_view>& required)
    : file_{path}, header_{read_npy_header(file_)} {
  for (const std::string_view name : required) static_cast<void>(column(name));
  for (const NpyField& field : header_.fields) {
    offsets_.push_back(row_.size());
    row_.append(field.bytes, '\0');
  }
}

std::optional<Column> NpyReader::find_column(std::string_view name) const {
  const auto found = std::ranges::find(header_.fields, name, &NpyField::name);
  if (found == header_.fields.end()) return std::nullopt;
  return Column{static_cast<std::size_t>(found - header_.fields.begin())};
}

Column NpyReader::column(std::string_view name) const {
  if (const auto found = find_column(name)) return *found;
  throw InputError{file_.path(), fmt::format("missing column '{}'", name)};
}

bool NpyReader::next() {
  if (rows_read_ == header_.rows) return false;
  read_exactly(file_, row_);
  ++rows_read_;
  return true;
}

std::string NpyReader::text(Column column) const {
  const NpyField& field = header_.fields[column.index];
  const char* const bytes = &row_[offsets_[column.index]];
  if (field.kind == 'b') return *bytes != 0 ? "1" : "0";
  return print_field<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
                     std::uint64_t, float, double>(field, bytes);
}

void NpyReader::fail(const std::string& cause) const {
  throw InputError{file_.path(), fmt::format("row {}: {}", rows_read_ - 1, cause)};
}

std::vector<std::uint64_t> read_npy_ids(const std::filesystem::path& path) {
  InputFile file{path};
  const NpyHeader header = read_npy_header(file);
  if (header.fields != std::vector{npy_field<std::uint64_t>()}) throw InputError{path, "is not an array of uint64"};
  std::vector<std::uint64_t> ids(header.rows);
  read_exactly(file, {reinterpret_cast<char*>(ids.data()), ids.size() * sizeof(std::uint64_t)});
  return ids;
}

}  // namespace trellis::io

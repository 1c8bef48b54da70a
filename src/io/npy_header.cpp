#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <io/errors.hpp>
#include <io/messages.hpp>
#include <io/npy_header.hpp>
#include <io/text.hpp>
#include <nlohmann/json.hpp>

namespace trellis::io {
namespace {

constexpr std::string_view npy_magic{"\x93NUMPY\x01\x00", 8};                       // with the version
constexpr std::size_t npy_prefix_bytes = npy_magic.size() + sizeof(std::uint16_t);  // and the length of the text
constexpr std::size_t npy_alignment = 64;                                           // bytes, as NumPy has it

std::string npy_type(const NpyField& field) {
  return fmt::format("{}{}{}", field.bytes == 1 ? '|' : '<', field.kind, field.bytes);
}

NpyField parse_npy_field(const std::filesystem::path& file, const std::string& name, const std::string& type) {
  constexpr std::array<std::string_view, 11> known{"|b1", "|i1", "<i2", "<i4", "<i8", "|u1",
                                                   "<u2", "<u4", "<u8", "<f4", "<f8"};
  // NumPy leaves a nameless gap in the place of a column that was not selected.
  if (std::uint16_t gap = 0;
      name.empty() && type.starts_with("|V") && parse_plain(std::string_view{type}.substr(2), gap))
    return {name, 'V', gap};
  if (std::ranges::count(known, type) == 0)
    throw InputError{file, fmt::format("has the type {}, but only little-endian numbers are read", excerpt(type))};
  return {name, type[1], static_cast<std::size_t>(type[2] - '0')};
}

/// The header is a Python dict, which differs from JSON in little but its punctuation.
std::string python_as_json(std::string_view python) {
  std::string json;
  for (const char letter : python) {
    if (letter == ' ') continue;
    if ((letter == ')' || letter == '}') && json.ends_with(',')) json.pop_back();
    constexpr std::string_view from = "'()", to = "\"[]";
    const std::size_t place = from.find(letter);
    json += place != std::string_view::npos ? to[place] : letter;
    if (json.ends_with(":F") || json.ends_with(":T")) json.back() = letter == 'F' ? 'f' : 't';
  }
  return json;
}

NpyHeader parse_npy_header(const std::filesystem::path& file, std::string_view text) {
  try {
    const nlohmann::json dict = nlohmann::json::parse(python_as_json(text));
    const nlohmann::json &shape = dict.at("shape"), &types = dict.at("descr");
    if (shape.size() != 1 || !shape.at(0).is_number_unsigned() || types.empty())
      throw InputError{file, "is not a table: its array must have one dimension"};
    NpyHeader header{.rows = shape.at(0).get<std::uint64_t>()};
    if (types.is_string()) return {{parse_npy_field(file, "", types)}, header.rows};
    for (const nlohmann::json& type : types) {
      if (type.size() != 2) throw InputError{file, "is not a table: each field must be one number"};
      header.fields.push_back(parse_npy_field(file, type.at(0), type.at(1)));
    }
    return header;
  } catch (const nlohmann::json::exception&) {
    throw InputError{file, "is damaged, or not a table of numbers: its header cannot be read"};
  }
}

}  // namespace

std::size_t NpyHeader::row_bytes() const {
  std::size_t bytes = 0;
  for (const NpyField& field : fields) bytes += field.bytes;
  return bytes;
}

std::string format_npy_header(const NpyHeader& header) {
  std::vector<std::string> types;
  for (const NpyField& field : header.fields) types.push_back(fmt::format("('{}', '{}')", field.name, npy_type(field)));
  const NpyField& first = header.fields.front();
  const std::string type = first.name.empty() ? "'" + npy_type(first) + "'" : "[" + join(types) + "]";
  // Twenty characters hold any number of rows.
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({:20},), }}", type, header.rows);
  text.append(npy_alignment - 1 - (npy_prefix_bytes + text.size()) % npy_alignment, ' ') += '\n';
  return std::string{npy_magic} + static_cast<char>(text.size() % 256) + static_cast<char>(text.size() / 256) + text;
}

NpyHeader read_npy_header(InputFile& file) {
  std::string prefix(npy_prefix_bytes, '\0');
  const bool has_prefix = file.read(prefix) == prefix.size();
  if (!prefix.starts_with(npy_magic)) throw InputError{file.path(), "is not a NumPy file of format 1.0"};
  const auto byte = [&](std::size_t index) { return static_cast<std::uint8_t>(prefix[npy_magic.size() + index]); };
  std::string text(byte(0) + 256 * byte(1), '\0');
  if (!has_prefix || file.read(text) != text.size()) throw InputError{file.path(), "the file is truncated"};

  NpyHeader header = parse_npy_header(file.path(), text);
  const std::uintmax_t bytes = file_size(file.path()), start = prefix.size() + text.size();
  if (header.rows > bytes / header.row_bytes() || bytes != start + header.rows * header.row_bytes()) {
    throw InputError{file.path(),
                     fmt::format("is truncated or damaged: {} bytes cannot be {} rows", bytes, header.rows)};
  }
  return header;
}

}  // namespace trellis::io

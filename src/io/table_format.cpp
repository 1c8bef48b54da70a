#include <fmt/format.h>
#include <zlib.h>

#include <io/table_format.hpp>
#include <io/table_reader.hpp>

namespace trellis::io {

std::string table_name(const std::string& table, TableFormat format) {
  return table + (format == TableFormat::csv ? ".csv" : ".npy");
}

std::vector<std::string> table_names(TableFormat format) {
  std::vector<std::string> names;
  for (const char* table : {"tracks", "vertices", "seed_vertices"}) names.push_back(table_name(table, format));
  if (format == TableFormat::npy) names.push_back(table_name("hit_ids", format));
  return names;
}

std::optional<std::filesystem::path> find_result_table(const std::filesystem::path& folder, const std::string& table) {
  std::optional<std::filesystem::path> text = find_optional_table(folder, table);
  const std::string npy = table_name(table, TableFormat::npy);
  if (!exists(folder / npy)) return text;
  if (text) throw InputError{folder, fmt::format("has both {} and {}; remove one", text->filename().string(), npy)};
  return folder / npy;
}

void Checksum::add(std::string_view later_bytes) {
  if (later_bytes.empty()) return;  // zlib takes a null pointer for a new start
  crc32 = crc32_z(crc32, reinterpret_cast<const Bytef*>(later_bytes.data()), later_bytes.size());
  bytes += later_bytes.size();
}

void Checksum::add(const Checksum& later) {
  crc32 = crc32_combine(crc32, later.crc32, static_cast<z_off_t>(later.bytes));
  bytes += later.bytes;
}

}  // namespace trellis::io

#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <io/files.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// The two forms of a result's tables.
namespace trellis::io {

/// The files that a result has on request, in one form only.
inline constexpr auto residuals_name = "residuals.csv", mille_name = "mille.bin";

/// The tables that only some results have: those from digits, and those with the setting `output.v0s`.
inline constexpr std::array optional_tables{"clusters", "v0s"};

/// Such as "tracks.npy".
std::string table_name(const std::string& table, TableFormat format);
/// The files of the tables that every result has.
std::vector<std::string> table_names(TableFormat format);

/// A table of a result, in whichever form it is there. It is an InputError if there are two.
std::optional<std::filesystem::path> find_result_table(const std::filesystem::path& folder, const std::string& table);

inline bool is_npy(const std::filesystem::path& file) { return file.extension() == ".npy"; }

struct Checksum {
  std::uint64_t bytes = 0, crc32 = 0;

  void add(std::string_view later_bytes);
  void add(const Checksum& later);
};

/// By the name of the file.
using Checksums = std::map<std::string, Checksum>;

}  // namespace trellis::io

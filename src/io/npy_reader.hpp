#pragma once

#include <io/npy_header.hpp>
#include <io/table_reader.hpp>
#include <stdexcept>

namespace trellis::io {

/// Reads a structured NumPy array as TableReader reads a table. Numbers pass through the text that a CSV file would
/// have, so that both forms give the same values and the same refusals.
class NpyReader {
 public:
  NpyReader(const std::filesystem::path& path, const std::vector<std::string_view>& required);

  [[nodiscard]] Column column(std::string_view name) const;
  [[nodiscard]] std::optional<Column> find_column(std::string_view name) const;

  /// Moves to the next row; false at the end.
  bool next();

  template <class Number>
  [[nodiscard]] Number get(Column column) const {
    try {
      return parse_number<Number>(text(column));
    } catch (const std::invalid_argument& error) {
      fail(header_.fields[column.index].name + " '" + text(column) + "' " + error.what());
    }
  }
  template <class Number>
  [[nodiscard]] Number get(std::optional<Column> column, Number otherwise) const {
    return column ? get<Number>(*column) : otherwise;
  }
  [[nodiscard]] double get_large(Column column) const { return get<double>(column); }
  [[nodiscard]] std::string text(Column column) const;

  /// Throws an InputError that names the file and the current row, counted from 0.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  InputFile file_;
  NpyHeader header_;
  std::vector<std::size_t> offsets_;  ///< bytes, of each field in a row
  std::string row_;
  std::uint64_t rows_read_ = 0;
};

/// A plain array of unsigned 64-bit integers.
std::vector<std::uint64_t> read_npy_ids(const std::filesystem::path& path);

}  // namespace trellis::io

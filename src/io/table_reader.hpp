#pragma once

#include <cstdint>
#include <filesystem>
#include <io/errors.hpp>
#include <io/line_reader.hpp>
#include <io/text.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trellis::io {

/// `folder/name.csv` or `folder/name.csv.gz`. It is an InputError if there are both, or, for find_table, neither.
std::filesystem::path find_table(const std::filesystem::path& folder, const std::string& name);
std::optional<std::filesystem::path> find_optional_table(const std::filesystem::path& folder, const std::string& name);

struct Column {
  std::size_t index = 0;
};

/// Reads a table row by row, as people really save them (docs/formats.md), and by the names of its columns.
///
///     TableReader table{find_table(sample, "truth"), {"hit_id", "particle_id"}};
///     const Column hit = table.column("hit_id");
///     while (table.next()) use(table.get<std::uint64_t>(hit));
class TableReader {
 public:
  /// The header is the first line that has all of `required`. Names are given in lower case.
  TableReader(const std::filesystem::path& path, const std::vector<std::string_view>& required);

  [[nodiscard]] Column column(std::string_view name) const;
  [[nodiscard]] std::optional<Column> find_column(std::string_view name) const;

  /// Moves to the next row that is not blank; false at the end.
  bool next();

  /// Whether the rows to come can be read in any order: the decimal mark is known, so that none changes how another
  /// is read.
  [[nodiscard]] bool can_split() const { return mark_is_certain_; }
  /// Hands the next lines, at most so many, to a reader of their own, for another thread.
  TableReader split_off(std::size_t lines) { return {*this, lines_.split_off(lines)}; }
  /// Whether a row may still come.
  [[nodiscard]] bool has_more() const { return lines_.has_more(); }

  /// A finite float or double, or an exact int, std::int64_t or std::uint64_t.
  template <class Number>
  [[nodiscard]] Number get(Column column) const {
    // Until the point is known to be the decimal mark, a real number has to be checked for its marks.
    constexpr bool whole = std::is_integral_v<Number>;
    Number number{};
    const bool plain = (whole || (decimal_mark_ == '.' && mark_is_certain_)) && parse_plain(text(column), number);
    return plain ? number : parse<Number>(text(column), column, whole);
  }

  /// A real number that tends to be whole and large, as a time in ns does, so that 20.000 may mean twenty thousand.
  [[nodiscard]] double get_large(Column column) const { return parse<double>(text(column), column, true); }

  /// `otherwise` if the table has no such column.
  template <class Number>
  [[nodiscard]] Number get(std::optional<Column> column, Number otherwise) const {
    return column ? get<Number>(*column) : otherwise;
  }

  /// Whether the table has a column, and the row's field in it is not blank.
  [[nodiscard]] bool has_value(std::optional<Column> column) const { return column && !text(*column).empty(); }

  /// `otherwise` if it has no value.
  template <class Number>
  [[nodiscard]] Number get_unless_blank(std::optional<Column> column, Number otherwise) const {
    return has_value(column) ? get<Number>(*column) : otherwise;
  }

  /// A list of ids separated by spaces.
  [[nodiscard]] std::vector<std::uint64_t> ids(Column column) const;
  [[nodiscard]] std::string_view text(Column column) const { return fields_[column.index]; }

  /// Those of the header, as normal_name spells them.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::int64_t line() const { return lines_.number(); }
  [[nodiscard]] const std::filesystem::path& path() const { return lines_.path(); }
  [[nodiscard]] double progress() const { return lines_.progress(); }

  /// An extra column is harmless, unless it is an absent one under another name. This warns if one resembles a `known`
  /// column of `what`, and of any if the table `lacks_one` that it should have.
  void warn_of_unused_columns(const std::vector<std::string>& known, const char* what, bool lacks_one = false) const;

  /// Throws an InputError that names the file and the current line.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  TableReader(const TableReader& whole, LineReader lines);

  void read_header(const std::vector<std::string_view>& required);
  bool split_plain(std::string_view line);
  bool split(std::string_view line);
  template <class Number>
  Number parse(std::string_view text, Column column, bool mostly_whole) const;
  void weigh_mark(std::string_view text, std::size_t mark, Column column, bool mostly_whole) const;

  LineReader lines_;
  char separator_ = ',';
  std::int64_t header_line_ = 0;
  std::vector<std::string> names_;
  std::vector<std::string_view> fields_;
  mutable char decimal_mark_ = 0;            ///< the first one seen
  mutable bool mark_is_certain_ = false;     ///< some number has it where it cannot separate thousands
  mutable std::optional<InputError> doubt_;  ///< about the first where it can
};

}  // namespace trellis::io

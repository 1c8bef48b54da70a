#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <io/output_file.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trellis::io {

/// A number rounded to so many decimals.
struct Fixed {
  double value = 0;
  int decimals = 0;
};

/// Writes a table, gzipped if the name ends in ".gz". A float takes the fewest digits that read back exactly.
///
///     CsvWriter table{folder / "truth.csv.gz", {"hit_id", "particle_id"}};
///     table.row(hit, particle);
///     table.close();
class CsvWriter {
 public:
  CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& columns);

  template <class... Values>
  void row(const Values&... values) {
    fields(values...);
    end_row();
  }

  /// For a row that is written in parts.
  template <class... Values>
  void fields(const Values&... values) {
    ((append(values), text_ += ','), ...);
    fields_in_row_ += sizeof...(values);
  }
  void end_row();

  /// How many are complete, not counting the header.
  [[nodiscard]] std::int64_t rows() const { return lines_ - 1; }

  /// Must be called: only then is the file complete.
  void close();

 private:
  template <std::integral Integer>
  void append(Integer value) {
    append(static_cast<std::conditional_t<std::is_signed_v<Integer>, std::int64_t, std::uint64_t>>(value));
  }
  void append(std::int64_t value);
  void append(std::uint64_t value);
  void append(float value);
  void append(double value);
  void append(Fixed number);
  void append(std::string_view word) { text_ += word; }  ///< one of ours, which needs no quotes
  void append(std::span<const std::uint64_t> ids);       ///< separated by spaces

  OutputFile file_;
  std::string text_;
  std::size_t columns_ = 0, fields_in_row_ = 0;
  std::int64_t lines_ = 0;
};

}  // namespace trellis::io

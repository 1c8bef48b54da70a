#pragma once

#include <cstdint>
#include <io/input_file.hpp>
#include <string>
#include <type_traits>
#include <vector>

/// Version 1.0 of NumPy's file format, for arrays of one dimension whose fields are little-endian numbers.
namespace trellis::io {

struct NpyField {
  std::string name;  ///< empty for the only field of a plain array
  char kind = 0;     ///< b, i, u or f, for bool, signed, unsigned and real
  std::size_t bytes = 0;

  friend bool operator==(const NpyField&, const NpyField&) = default;
};

template <class Number>
NpyField npy_field(std::string name = {}) {
  if constexpr (std::is_same_v<Number, bool>) return {std::move(name), 'b', sizeof(Number)};
  if constexpr (std::is_floating_point_v<Number>) return {std::move(name), 'f', sizeof(Number)};
  return {std::move(name), std::is_signed_v<Number> ? 'i' : 'u', sizeof(Number)};
}

struct NpyHeader {
  std::vector<NpyField> fields;  ///< of a row, without padding
  std::uint64_t rows = 0;

  [[nodiscard]] std::size_t row_bytes() const;
};

/// Its length does not depend on the number of rows.
std::string format_npy_header(const NpyHeader& header);

/// Reads up to the first row. Any other kind of file, and one whose size does not fit its header, is an InputError.
NpyHeader read_npy_header(InputFile& file);

}  // namespace trellis::io

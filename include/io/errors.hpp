#pragma once

#include <cstdint>
#include <filesystem>
#include <io/export.hpp>
#include <stdexcept>
#include <string>

namespace trellis::io {

/// Reads "file: cause" or "file:line: cause".
struct TRELLIS_IO_EXPORT FileError : std::runtime_error {
  FileError(const std::filesystem::path& file, const std::string& cause)
      : std::runtime_error{file.string() + ": " + cause} {}
  FileError(const std::filesystem::path& file, std::int64_t line, const std::string& cause)
      : FileError{file.string() + ":" + std::to_string(line), cause} {}
};

/// A file that cannot be used.
struct TRELLIS_IO_EXPORT InputError : FileError {
  using FileError::FileError;
};

/// A file or folder that cannot be written.
struct TRELLIS_IO_EXPORT OutputError : FileError {
  using FileError::FileError;
};

}  // namespace trellis::io

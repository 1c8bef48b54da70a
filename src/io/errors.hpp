#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace trellis::io {

/// Reads "file: cause" or "file:line: cause". The command exits with status 1.
struct FileError : std::runtime_error {
  FileError(const std::filesystem::path& file, const std::string& cause)
      : std::runtime_error{file.string() + ": " + cause} {}
  FileError(const std::filesystem::path& file, std::int64_t line, const std::string& cause)
      : FileError{file.string() + ":" + std::to_string(line), cause} {}
};

/// A file that cannot be used.
struct InputError : FileError {
  using FileError::FileError;
};

/// A file or folder that cannot be written.
struct OutputError : FileError {
  using FileError::FileError;
};

}  // namespace trellis::io

namespace trellis {

/// Throws std::invalid_argument, as the library does, for a value that a caller should not have given.
inline void check_argument(bool holds, const std::string& message) {
  if (!holds) throw std::invalid_argument{message};
}

}  // namespace trellis

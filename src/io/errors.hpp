#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace trellis::io {

/// A file that cannot be used. It reads "file:line: cause", and the command exits with status 1.
struct InputError : std::runtime_error {
  InputError(const std::filesystem::path& file, const std::string& cause)
      : std::runtime_error{file.string() + ": " + cause} {}
  InputError(const std::filesystem::path& file, std::int64_t line, const std::string& cause)
      : std::runtime_error{file.string() + ":" + std::to_string(line) + ": " + cause} {}
};

/// A file or folder that cannot be written.
struct OutputError : std::runtime_error {
  OutputError(const std::filesystem::path& file, const std::string& cause)
      : std::runtime_error{file.string() + ": " + cause} {}
};

}  // namespace trellis::io

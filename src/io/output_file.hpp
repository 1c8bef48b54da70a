#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

struct gzFile_s;

namespace trellis::io {

/// A new file, gzipped if its name ends in ".gz". Every failure is an OutputError.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);

  void write(std::string_view bytes);

  /// Only a file that was closed is complete: a full disk may show no earlier.
  void close();

 private:
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

void write_document(const std::filesystem::path& path, std::string_view text);

}  // namespace trellis::io

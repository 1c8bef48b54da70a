#include <zlib.h>

#include <io/errors.hpp>
#include <io/messages.hpp>
#include <io/output_file.hpp>

namespace trellis::io {
namespace {

// Digits gain little from a higher level of compression, which is several times slower. T writes plain bytes.
const char* zlib_mode(const std::filesystem::path& path) { return path.extension() == ".gz" ? "wb4" : "wbT"; }

[[noreturn]] void refuse_to_write(const std::filesystem::path& path) {
  throw OutputError{path, "cannot be written: " + system_cause()};
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path)
    : path_{std::move(path)}, file_{gzopen(path_.c_str(), zlib_mode(path_)), gzclose} {
  if (!file_) refuse_to_write(path_);
}

void OutputFile::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) refuse_to_write(path_);
}

void OutputFile::close() {
  if (gzclose(file_.release()) != Z_OK) refuse_to_write(path_);
}

void write_document(const std::filesystem::path& path, std::string_view text) {
  OutputFile file{path};
  file.write(text);
  file.close();
}

}  // namespace trellis::io

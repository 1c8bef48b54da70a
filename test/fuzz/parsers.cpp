// Whatever a file holds, a parser returns or throws InputError; and what we then write, we can read again.
#include <sys/mman.h>
#include <unistd.h>

#include <geometry/its2.hpp>
#include <io/condition_files.hpp>
#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/output_file.hpp>
#include <io/sample_formats.hpp>
#include <io/settings_file.hpp>

namespace trellis::fuzz {

using Path = std::filesystem::path;

Path file_holding(std::string_view bytes) {
  static const Path in_memory = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  io::write_document(in_memory, bytes);
  return in_memory;
}

/// Lets no exception out, so that a failure to read our own text is a finding.
template <class Reformat>
void require_round_trip(const std::string& text, Reformat reformat) noexcept {
  if (reformat(file_holding(text)) != text) std::abort();
}

void csv_hits(const Path& file) { io::read_csv_hits(file, Its2::geometry()); }
void binary_hits(const Path& file) { io::read_binary_hits(file, Its2::geometry()); }

void detector(const Path& file) {
  const auto reformat = [](const Path& path) { return io::format_detector(io::read_detector(path)); };
  require_round_trip(reformat(file), reformat);
}

void settings(const Path& file) {
  const auto reformat = [](const Path& path) {
    io::RunSettings values;
    io::read_settings(path, values);
    return io::format_settings(values);
  };
  require_round_trip(reformat(file), reformat);
}

void conditions(const Path& file) {
  io::read_vertices(file);
  io::read_triggers(file);
}

}  // namespace trellis::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  try {
    trellis::fuzz::PARSER(trellis::fuzz::file_holding({bytes, size}));
  } catch (const trellis::io::InputError&) {
  }
  return 0;
}

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <io/errors.hpp>
#include <io/messages.hpp>
#include <io/output_folder.hpp>
#include <io/table_format.hpp>

namespace trellis::io {
namespace {

namespace fs = std::filesystem;

/// With links followed and no slash at the end.
fs::path resolve(const fs::path& path) {
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

fs::path hidden_sibling(const fs::path& path, const char* suffix) {
  return path.parent_path() / ("." + path.filename().string() + suffix);
}

void require_writable(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw OutputError{folder, "is not a folder"};
  if (::access(folder.c_str(), W_OK | X_OK) != 0) throw OutputError{folder, "cannot be written: " + system_cause()};
}

/// Without this, a power cut could leave the new name on empty files.
void flush_to_disk(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool flushed = descriptor >= 0 && (::fsync(descriptor) == 0 || errno == EINVAL);
  const std::string cause = system_cause();
  if (descriptor >= 0) ::close(descriptor);
  if (!flushed) throw OutputError{path, "cannot be written: " + cause};
}

bool has_tracks(const fs::path& folder, TableFormat format) {
  return fs::exists(folder / table_name("tracks", format));
}

/// The tables of an earlier result that must not outlive it: its optional ones, and all in a format that the new one
/// lacks.
std::vector<std::string> stale_tables(const fs::path& earlier, const fs::path& staging) {
  using enum TableFormat;
  std::vector<std::string> stale{residuals_name, mille_name};
  for (const char* table : optional_tables) stale.insert(stale.end(), {table_name(table, csv), table_name(table, npy)});
  for (const auto& [now, before] : {std::pair{csv, npy}, std::pair{npy, csv}}) {
    if (has_tracks(staging, now) && !has_tracks(earlier, now))
      std::ranges::copy(table_names(before), std::back_inserter(stale));
  }
  return stale;
}

/// A file, a link or a whole folder, with its times and its permissions.
void copy_to_disk(const fs::directory_entry& entry, const fs::path& to) {
  if (entry.is_symlink()) return fs::copy_symlink(entry, to);
  if (entry.is_directory()) {
    fs::create_directory(to, entry);
    for (const fs::directory_entry& inner : fs::directory_iterator{entry})
      copy_to_disk(inner, to / inner.path().filename());
  } else {
    fs::copy_file(entry, to);
  }
  fs::last_write_time(to, entry.last_write_time());
  flush_to_disk(to);
}

/// Copies, so that the earlier result stays whole until it is replaced. AFS has no hard links between folders.
void keep_other_files(const fs::path& earlier, const fs::path& staging) {
  const std::vector<std::string> stale = stale_tables(earlier, staging);
  for (const fs::directory_entry& entry : fs::directory_iterator{earlier}) {
    if (std::ranges::count(stale, entry.path().filename().string()) > 0) continue;
    const fs::path kept = staging / entry.path().filename();
    if (!fs::exists(kept)) copy_to_disk(entry, kept);
  }
}

/// In one step where the file system can. Elsewhere, a kill between the renames leaves the earlier result set aside.
void replace(const fs::path& earlier, const fs::path& staging) {
#ifdef RENAME_EXCHANGE
  if (::renameat2(AT_FDCWD, staging.c_str(), AT_FDCWD, earlier.c_str(), RENAME_EXCHANGE) == 0) {
    fs::remove_all(staging);
    return;
  }
#endif
  const fs::path aside = hidden_sibling(earlier, ".previous");
  fs::remove_all(aside);
  fs::rename(earlier, aside);
  try {
    fs::rename(staging, earlier);
  } catch (const fs::filesystem_error&) {
    fs::rename(aside, earlier);
    throw;
  }
  fs::remove_all(aside);
}

}  // namespace

bool is_sample(const fs::path& folder) {
  constexpr std::array names{"detector.json", "hits.csv",      "hits.csv.gz",     "hits.bin",
                             "digits.csv",    "digits.csv.gz", "digits.bin",      "truth.csv",
                             "truth.csv.gz",  "particles.csv", "particles.csv.gz"};
  return std::ranges::any_of(names, [&](const char* name) { return fs::exists(folder / name); });
}

void check_destination(const fs::path& destination, FolderKind kind) {
  if (destination.empty()) throw OutputError{"''", "is not the name of a folder"};
  const fs::path folder = resolve(destination);
  if (fs::exists(folder)) {
    if (is_sample(folder)) throw OutputError{destination, "holds a sample, which is never written over"};
    require_writable(folder);
    const bool is_dump = fs::exists(folder / dump_marker);
    const bool is_result = has_tracks(folder, TableFormat::csv) || has_tracks(folder, TableFormat::npy);
    const bool is_earlier = is_dump     ? kind == FolderKind::dump
                            : is_result ? kind == FolderKind::result
                            : kind == FolderKind::study
                                ? fs::exists(folder / study_marker)
                                : kind == FolderKind::calibration && fs::exists(folder / calibration_marker);
    if (!is_earlier && !fs::is_empty(folder)) {
      throw OutputError{destination, "holds other files; name a new or empty folder"};
    }
    const fs::path working = fs::current_path();
    if (std::ranges::mismatch(folder, working).in1 == folder.end()) {
      throw OutputError{destination, "holds the working folder, so it cannot be replaced; run from outside it"};
    }
  }
  fs::path parent = folder.parent_path();
  while (!fs::exists(parent)) parent = parent.parent_path();
  require_writable(parent);
}

OutputFolder::OutputFolder(const fs::path& destination, FolderKind kind) : kind_{kind} {
  check_destination(destination, kind);
  destination_ = resolve(destination);
  staging_ = hidden_sibling(destination_, ".partial");
  std::error_code error;
  fs::create_directories(staging_, error);
  if (error) throw OutputError{destination, "cannot be written: " + error.message()};
  lock_ = ::open(staging_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (lock_ < 0) throw OutputError{staging_, "cannot be opened: " + system_cause()};
  // Some network file systems have no locks, which is no reason to refuse.
  if (::flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(lock_);
    throw OutputError{destination, "is being written by another process"};
  }
  for (const fs::directory_entry& left_by_a_kill : fs::directory_iterator{staging_}) fs::remove_all(left_by_a_kill);
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  if (!staging_.empty()) fs::remove_all(staging_, ignored);
  ::close(lock_);
}

void OutputFolder::commit() {
  for (const fs::directory_entry& file : fs::directory_iterator{staging_}) flush_to_disk(file);
  flush_to_disk(staging_);
  check_destination(destination_, kind_);  // it may have changed during the work
  if (fs::exists(destination_)) {
    fs::permissions(staging_, fs::status(destination_).permissions());
    keep_other_files(destination_, staging_);
    replace(destination_, staging_);
  } else {
    fs::rename(staging_, destination_);
  }
  staging_.clear();
}

}  // namespace trellis::io

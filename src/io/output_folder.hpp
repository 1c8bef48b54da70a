#pragma once

#include <filesystem>

namespace trellis::io {

enum class FolderKind { result, sample };

/// A folder that appears whole or not at all. Files go to a hidden folder beside it, which commit() puts in its place.
///
/// It replaces an empty folder, and a result replaces an earlier result. Anything else, a sample above all, is refused
/// with an OutputError. Construct it before the work, so that the refusal comes early.
class OutputFolder {
 public:
  OutputFolder(const std::filesystem::path& destination, FolderKind kind);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// Where to write until commit().
  [[nodiscard]] const std::filesystem::path& path() const { return staging_; }

  void commit();

 private:
  FolderKind kind_;
  std::filesystem::path destination_, staging_;
};

}  // namespace trellis::io

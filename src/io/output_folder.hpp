#pragma once

#include <filesystem>

namespace trellis::io {

enum class FolderKind { result, sample, dump, calibration, study };

/// The files that mark a folder as a dump, and as a calibration.
inline constexpr auto dump_marker = "dump.json", calibration_marker = "calibration.json";
inline constexpr auto study_marker = "study.html";  ///< the same for a study

/// Whether a folder has any of the files that only a sample has.
bool is_sample(const std::filesystem::path& folder);

/// Throws the OutputError that OutputFolder would, so that a refusal can come before the work.
void check_destination(const std::filesystem::path& destination, FolderKind kind);

/// A folder that appears whole or not at all. Files go to a hidden folder beside it, which commit() puts in its place.
///
/// It replaces an empty folder, and a result, dump or calibration an earlier one. Anything else, a sample above all, is
/// refused with an OutputError. Other files that the user keeps in an earlier result stay.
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
  int lock_ = -1;  ///< the staging folder, open and locked
};

}  // namespace trellis::io

#pragma once

#include <filesystem>
#include <geometry/geometry.hpp>
#include <io/errors.hpp>
#include <io/export.hpp>
#include <io/sample_types.hpp>
#include <optional>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>
#include <vector>

/// The command's files (docs/formats.md). Link Trellis::io. A bad file is an InputError, a failed write an OutputError,
/// and data that no reader would accept a std::invalid_argument. Warnings about a file go to standard error.
namespace trellis::io {

/// Reads and validates a detector. A file named detector.json gets the modules of a modules.csv beside it.
TRELLIS_IO_EXPORT Geometry read_detector(const std::filesystem::path& file);
/// Its maps and modules go into tables beside the file. With modules, the file must be named detector.json.
TRELLIS_IO_EXPORT void write_detector(const std::filesystem::path& file, const Geometry& geometry);

/// `settings` with the changes in a TOML file. A change to what only the command has, such as [input], gets a warning.
[[nodiscard]] TRELLIS_IO_EXPORT Settings read_settings(const std::filesystem::path& file,
                                                       const Settings& settings = {});
/// Writes every setting, with its unit and meaning.
TRELLIS_IO_EXPORT void write_settings(const std::filesystem::path& file, const Settings& settings);

/// Reads the detector and the hits of a sample folder. It opens no truth file.
TRELLIS_IO_EXPORT Sample read_sample(const std::filesystem::path& folder);
/// The same with their truth.
TRELLIS_IO_EXPORT LabelledSample read_labelled_sample(const std::filesystem::path& folder);
/// Reads the detector with its modules, and the digits.
TRELLIS_IO_EXPORT DigitSample read_digit_sample(const std::filesystem::path& folder);

/// Which of `hits.csv`, `hits.csv.gz` and `hits.bin` a sample gets.
enum class HitsFormat { csv, gzipped_csv, binary };

/// Creates a sample folder, whole or not at all. A folder that holds anything is refused.
TRELLIS_IO_EXPORT void write_sample(const std::filesystem::path& folder, const Sample& sample,
                                    HitsFormat format = HitsFormat::gzipped_csv);
/// The same with its truth, and its digits if it has any.
TRELLIS_IO_EXPORT void write_sample(const std::filesystem::path& folder, const LabelledSample& sample,
                                    HitsFormat format = HitsFormat::gzipped_csv);

/// Whether a result's tables are text or NumPy files.
enum class TableFormat { csv, npy };

/// Reads the tracks and vertices of a result folder, but not its summary. The files hold pT, eta and errors, so what
/// follows from those may differ in the last digit. Elements of a covariance that they lack are NaN.
TRELLIS_IO_EXPORT Result read_result(const std::filesystem::path& folder);
/// The hits that a result from digits names, or nothing for a result from hits. The geometry is its sample's.
TRELLIS_IO_EXPORT std::optional<std::vector<Hit>> read_clusters(const std::filesystem::path& folder,
                                                                const Geometry& geometry);

/// Creates a result folder with covariances, whole or not at all. It replaces an earlier result, and nothing else.
TRELLIS_IO_EXPORT void write_result(const std::filesystem::path& folder, const Result& result,
                                    TableFormat format = TableFormat::csv);

}  // namespace trellis::io

#include <algorithm>
#include <io/check_argument.hpp>
#include <io/files.hpp>
#include <io/output_folder.hpp>
#include <io/result_tables.hpp>
#include <io/summary.hpp>

namespace trellis::io {
namespace {

bool refers_within(const Result& result, const Track& track) {
  return track.first_hit >= 0 && track.hit_count >= 0 &&
         track.first_hit <= std::ssize(result.hit_ids) - track.hit_count && track.vertex < std::ssize(result.vertices);
}

/// A track that was read from a result without them has none.
bool has_covariances(const Track& track) { return !std::isnan(track.outermost.covariance[0]); }

}  // namespace

void write_result(const std::filesystem::path& folder, const Result& result, TableFormat format) {
  check_argument(std::ranges::all_of(result.tracks, [&](const Track& track) { return refers_within(result, track); }),
                 "a track names hits beyond Result::hit_ids, or a vertex beyond Result::vertices");
  OutputFolder output{folder, FolderKind::result};
  ResultTables tables{output.path(), {.covariances = std::ranges::all_of(result.tracks, has_covariances)}, format};
  tables.append(result);
  Totals totals;
  totals.add(result);
  write_short_summary(output.path(), totals, tables.close(), format);
  output.commit();
}

}  // namespace trellis::io

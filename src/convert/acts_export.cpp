#include <fmt/format.h>
#include <algorithm>
#include <convert/convert.hpp>
#include <io/csv_writer.hpp>
#include <io/files.hpp>
#include <io/npy_reader.hpp>
#include <io/scoring.hpp>
#include <io/table_format.hpp>
#include <score/reconstruction.hpp>
#include <tracking/parameters.hpp>

namespace trellis {
namespace acts {
namespace {

constexpr std::array perigee_names{"d0", "z0", "phi", "theta", "qop"};

/// One for each of the tracks, which are the rows of the file.
template <class Reader>
std::vector<PerigeeParameters> read_perigees(const std::filesystem::path& file, std::span<const FoundTrack> tracks,
                                             float bz) {
  Reader table{file, {"x", "y"}};
  if (!table.find_column("cov_00"))
    throw io::InputError{file, "has no covariances; reconstruct with --set output.covariances=true"};
  std::vector<io::Column> columns;
  for (int row = 0; row <= inverse_pt; ++row) {
    for (int column = 0; column <= row; ++column) columns.push_back(table.column(fmt::format("cov_{}{}", row, column)));
  }
  std::vector<PerigeeParameters> perigees;
  for (const FoundTrack& track : tracks) {
    if (!table.next()) throw io::InputError{file, "changed while it was read"};
    const auto number = [&](io::Column column) { return table.template get<float>(column); };
    TrackState state{.x = number(table.column("x")),
                     .y = number(table.column("y")),
                     .z = static_cast<float>(track.z0),
                     .phi = static_cast<float>(track.phi),
                     .tan_lambda = static_cast<float>(std::sinh(track.eta)),
                     .q_over_pt = static_cast<float>(track.q / track.pt)};
    std::ranges::transform(columns, state.covariance.begin(), number);
    const auto beam_x = static_cast<float>(state.x + track.d0 * std::sin(track.phi));
    const auto beam_y = static_cast<float>(state.y - track.d0 * std::cos(track.phi));
    const std::optional<PerigeeParameters> perigee = to_perigee(state, beam_x, beam_y, bz);
    if (!perigee) table.fail("this track is not at its closest approach to the beam");
    perigees.push_back(*perigee);
  }
  return perigees;
}

/// The index in the sample's hits of each id that the result may name. A cluster of Trellis's own stands for the
/// measurement within it, and for nothing if there is none.
std::map<std::uint64_t, std::optional<std::size_t>> hits_by_id(const LabelledSample& sample,
                                                               const std::filesystem::path& result) {
  std::map<std::uint64_t, std::optional<std::size_t>> indices;
  const std::optional<std::vector<Hit>> clusters = io::read_clusters(result, sample.geometry);
  if (!clusters) {
    for (std::size_t i = 0; i < sample.hits.size(); ++i) indices[sample.hits[i].id] = i;
    return indices;
  }
  // Each hit is made a particle of its own, whose id the clusters then take.
  LabelledSample numbered{sample.geometry, sample.hits};
  for (std::size_t i = 0; i < sample.hits.size(); ++i) numbered.truth.push_back(i + 1);
  const std::vector<std::uint64_t> numbers = with_clusters(std::move(numbered), *clusters).truth;
  for (std::size_t i = 0; i < clusters->size(); ++i)
    indices[(*clusters)[i].id] = numbers[i] == 0 ? std::nullopt : std::optional<std::size_t>{numbers[i] - 1};
  return indices;
}

struct ExportedTrack {
  const FoundTrack* found;
  const PerigeeParameters* perigee;
  std::vector<std::size_t> hits;  ///< indices
};

void write_parameters(const std::filesystem::path& file, std::span<const ExportedTrack> tracks) {
  std::vector<std::string> names{"trackId"};
  std::vector<int> elements;  // of the covariance
  names.insert(names.end(), perigee_names.begin(), perigee_names.end());
  for (int i = 0; i < std::ssize(perigee_names); ++i) {
    names.push_back(fmt::format("var_{}", perigee_names[i]));
    elements.push_back(triangle_index(i, i));
  }
  for (int i = 0; i < std::ssize(perigee_names); ++i) {
    for (int j = 0; j < std::ssize(perigee_names); ++j) {
      if (i == j) continue;
      names.push_back(fmt::format("cov_{}{}", perigee_names[i], perigee_names[j]));
      elements.push_back(triangle_index(i, j));
    }
  }
  io::CsvWriter table{file, names};
  for (const ExportedTrack& track : tracks) {
    const auto& [d0, z0, phi, theta, q_over_p, covariance] = *track.perigee;
    table.fields(table.rows(), d0, z0, phi, theta, q_over_p);
    for (const int element : elements) table.fields(covariance[element]);
    table.end_row();
  }
  table.close();
}

/// The particle that made most of the hits, and how many.
std::pair<std::uint64_t, int> majority_of(const ExportedTrack& track, const LabelledSample& sample) {
  std::map<std::uint64_t, int> counts;
  std::pair<std::uint64_t, int> most{};
  for (const std::size_t hit : track.hits) {
    const std::uint64_t particle = sample.truth[hit];
    if (particle != 0 && ++counts[particle] > most.second) most = {particle, counts[particle]};
  }
  return most;
}

void write_tracks(const std::filesystem::path& file, std::span<const ExportedTrack> tracks,
                  const LabelledSample& sample, const std::map<std::uint64_t, Barcode>& barcodes) {
  std::vector<std::string> names{"track_id", "nMeasurements", "chi2", "ndf", "chi2/ndf", "pT", "eta", "phi"};
  if (!barcodes.empty()) names.insert(names.end(), {"particleId", "nMajorityHits", "truthMatchProbability"});
  names.emplace_back("Measurements_ID");
  io::CsvWriter table{file, names};
  for (const ExportedTrack& track : tracks) {
    const FoundTrack& found = *track.found;
    table.fields(table.rows(), track.hits.size(), found.chi2, found.ndf,
                 static_cast<float>(found.chi2 / std::max(found.ndf, 1.0)), found.pt, found.eta, found.phi);
    if (!barcodes.empty()) {
      const auto [particle, count] = majority_of(track, sample);
      const auto [vp, vs, p, g, sp] = barcodes.contains(particle) ? barcodes.at(particle) : Barcode{};
      table.fields(fmt::format("vp={}|vs={}|p={}|g={}|sp={}", vp, vs, p, g, sp), count,
                   static_cast<float>(count) / static_cast<float>(track.hits.size()));
    }
    std::string list;  // with a last comma, as ACTS writes it
    for (const std::size_t hit : track.hits) list += fmt::format("{},", sample.hits[hit].id % ids_per_event);
    table.row("\"[" + list + "]\"");
  }
  table.close();
}

LabelledSample read_converted(const std::filesystem::path& folder, bool has_truth) {
  if (has_truth) return io::read_labelled_sample(folder);
  auto [geometry, hits] = io::read_sample(folder);
  return {std::move(geometry), std::move(hits)};
}

}  // namespace
}  // namespace acts

Export export_acts(const std::filesystem::path& sample_folder, const std::filesystem::path& result,
                   const std::filesystem::path& folder) {
  const std::vector<std::uint64_t> events = acts::read_event_numbers(sample_folder);
  const auto barcodes = acts::read_barcodes(sample_folder);
  const LabelledSample sample = acts::read_converted(sample_folder, !barcodes.empty());
  const std::vector<FoundTrack> tracks = read_reconstruction(result).tracks;
  const std::filesystem::path file = io::find_result_table(result, "tracks").value_or("");
  const auto read_perigees =
      io::is_npy(file) ? acts::read_perigees<io::NpyReader> : acts::read_perigees<io::TableReader>;
  const std::vector<PerigeeParameters> perigees = read_perigees(file, tracks, sample.geometry.bz);
  const auto hits = acts::hits_by_id(sample, result);

  std::vector<std::vector<acts::ExportedTrack>> by_frame(events.size());
  std::size_t unmatched = 0;
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    const auto fail = [&](const std::string& cause) {
      throw io::InputError{
          file, fmt::format("track {} {}; is it a result of {}?", tracks[i].id, cause, sample_folder.string())};
    };
    acts::ExportedTrack track{&tracks[i], &perigees[i], {}};
    for (const std::uint64_t id : tracks[i].hit_ids) {
      const auto hit = hits.find(id);
      if (hit == hits.end()) fail(fmt::format("has the unknown hit {}", id));
      if (hit->second) track.hits.push_back(*hit->second);
    }
    unmatched += tracks[i].hit_ids.size() - track.hits.size();
    if (track.hits.empty()) fail("has no measurement");
    const std::int64_t frame = sample.hits[track.hits.front()].frame;
    const auto is_elsewhere = [&](std::size_t hit) { return sample.hits[hit].frame != frame; };
    if (frame < 0 || frame >= std::ssize(events) || std::ranges::any_of(track.hits, is_elsewhere))
      fail("is not within one event");
    by_frame[frame].push_back(std::move(track));
  }
  for (std::size_t frame = 0; frame < events.size(); ++frame) {
    const auto named = [&](const char* table) {
      return folder / fmt::format("event{:09}-{}.csv", events[frame], table);
    };
    acts::write_tracks(named("tracks_trellis"), by_frame[frame], sample, barcodes);
    acts::write_parameters(named("track_parameters_trellis"), by_frame[frame]);
  }

  Export done{events.size(), tracks.size()};
  if (unmatched > 0)
    done.notes.push_back(fmt::format("{} clusters of tracks hold no measurement, and are not listed", unmatched));
  if (const Beam& beam = sample.geometry.beam; beam.x != 0 || beam.y != 0)
    done.notes.push_back(fmt::format("d0 and z0 are about the beam at x = {}, y = {}", beam.x, beam.y));
  return done;
}

}  // namespace trellis

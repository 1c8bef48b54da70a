#include <io/errors.hpp>
#include <io/health_json.hpp>
#include <io/input_file.hpp>
#include <io/output_file.hpp>
#include <io/summary.hpp>
#include <io/text.hpp>
#include <nlohmann/json.hpp>

namespace trellis::io {
namespace {

using nlohmann::ordered_json;

constexpr const char* summary_name = "summary.json";

/// Names that are not UTF-8 are no reason to lose a result.
std::string to_text(const ordered_json& value) {
  return value.dump(1, ' ', false, ordered_json::error_handler_t::replace);
}

ordered_json as_json(const Provenance& provenance) {
  ordered_json inputs = ordered_json::array();
  for (const FileStamp& file : provenance.inputs) {
    inputs.push_back({{"path", file.path}, {"bytes", file.bytes}, {"modified", file.modified}});
  }
  return {{"program", provenance.program}, {"inputs", inputs}, {"settings", to_json(provenance.settings)}};
}

ordered_json as_json(const std::vector<StageCounters>& stages) {
  ordered_json list = ordered_json::array();
  for (const StageCounters& stage : stages) {
    list.push_back({{"stage", stage_names.at(static_cast<std::size_t>(stage.stage))},
                    {"pass", stage.pass},
                    {"made", stage.made},
                    {"dropped", stage.dropped},
                    {"limited", stage.limited},
                    {"seconds", stage.seconds},
                    {"bytes", stage.bytes}});
  }
  return list;
}

ordered_json as_json(const std::vector<SkippedFrame>& frames) {
  ordered_json list = ordered_json::array();
  for (const SkippedFrame& frame : frames) {
    list.push_back({{"layer", frame.layer}, {"rof", frame.frame}, {"hits", frame.hits}});
  }
  return list;
}

ordered_json as_json(const Totals& totals) {
  const Counters& counters = totals.counters;
  return {{"tracks", totals.tracks},
          {"vertices", totals.vertices},
          {"seed_vertices", totals.seed_vertices},
          {"invalid_hits", counters.invalid_hits},
          {"off_layer_hits", counters.off_layer_hits},
          {"masked_hits", counters.masked_hits},
          {"unstable_fits", counters.unstable_fits},
          {"poor_fits", counters.poor_fits},
          {"removed_hits", counters.removed_hits},
          {"joined_pieces", counters.joined_pieces}};
}

std::vector<std::string> names_of_tables(TableFormat format, const auto& is_there) {
  std::vector<std::string> names = table_names(format);
  for (const char* table : optional_tables) {
    if (is_there(table_name(table, format))) names.push_back(table_name(table, format));
  }
  return names;
}

ordered_json as_json(const Checksums& checksums, TableFormat format) {
  ordered_json tables;
  for (const std::string& name :
       names_of_tables(format, [&](const std::string& file) { return checksums.contains(file); }))
    tables[name] = {{"bytes", checksums.at(name).bytes}, {"crc32", checksums.at(name).crc32}};
  return tables;
}

Checksums read_checksums(const std::filesystem::path& folder, TableFormat format) {
  constexpr std::size_t buffer_bytes = 1 << 16;
  Checksums checksums;
  std::vector<char> buffer(buffer_bytes);
  for (const std::string& name :
       names_of_tables(format, [&](const std::string& file) { return exists(folder / file); })) {
    InputFile file{folder / name};
    Checksum& checksum = checksums[name];
    while (const std::size_t count = file.read(buffer)) checksum.add(std::string_view{buffer.data(), count});
  }
  return checksums;
}

}  // namespace

FileStamp::FileStamp(const std::filesystem::path& file) : path{weakly_canonical(absolute(file)).string()} {
  std::error_code unreadable;  // which reading the file reports better
  bytes = file_size(file, unreadable);
  modified = last_write_time(file, unreadable).time_since_epoch().count();
}

void Totals::add(const Result& part) {
  tracks += part.tracks.size();
  vertices += part.vertices.size();
  seed_vertices += part.seed_vertices.size();
  counters.add(part.counters);
  health.add(part.health);
  for (const SkippedFrame& frame : part.skipped) {
    if (std::ranges::find(skipped, frame) == skipped.end()) skipped.push_back(frame);
  }
}

ordered_json geometry_summary(const Geometry& geometry, const std::optional<BeamEstimate>& estimate) {
  ordered_json summary{{"bz", as_printed(geometry.bz)}};
  for (const Layer& layer : geometry.layers) summary["layer_positions"].push_back(as_printed(layer.position));
  const Beam& beam = geometry.beam;
  summary["beam"] = {{"x", as_printed(beam.x)},
                     {"y", as_printed(beam.y)},
                     {"sigma_xy", as_printed(beam.sigma_xy)},
                     {"sigma_z", as_printed(beam.sigma_z)},
                     {"z", as_printed(beam.z)},
                     {"slope_x", as_printed(beam.slope_x)},
                     {"slope_y", as_printed(beam.slope_y)}};
  if (estimate) {
    summary["beam_estimate"] = {{"error_x", as_printed(estimate->error_x)},
                                {"error_y", as_printed(estimate->error_y)},
                                {"tracks", estimate->tracks},
                                {"converged", estimate->converged}};
  }
  return summary;
}

void write_summary(const std::filesystem::path& folder, const RunReport& report, const Geometry& geometry) {
  const Totals& totals = report.totals;
  const Counters& counters = totals.counters;
  ordered_json summary;
  summary["format_version"] = result_format_version;
  summary["sample"] = report.sample;
  summary["detector"] = report.detector;
  summary["topology"] = report.topology;
  summary.update(geometry_summary(geometry, report.beam_estimate));
  summary["threads"] = report.threads;
  summary["repeats"] = report.repeats;
  summary["streamed"] = report.streamed;
  summary["seconds"] = {
      {"read", report.read_seconds}, {"reconstruct", report.reconstruct_seconds}, {"write", report.write_seconds}};
  summary["counters"] = {{"hits", report.hits}};
  summary["counters"].update(as_json(totals));
  if (const std::optional<DigitCounters>& digits = report.digits) {
    summary["counters"].update(
        {{"digits", digits->digits}, {"masked_digits", digits->masked}, {"repeated_digits", digits->repeated}});
  }
  if (report.v0s) summary["counters"]["v0s"] = *report.v0s;
  summary["skipped_frames"] = as_json(totals.skipped);
  summary["warnings"] = report.warnings;
  summary["health"] = health_json(geometry, counters, totals.health);
  summary["stages"] = as_json(counters.stages);
  summary["tables"] = as_json(report.tables, report.provenance.format);
  summary.update(as_json(report.provenance));
  write_document(folder / summary_name, to_text(summary) + '\n');
}

void write_short_summary(const std::filesystem::path& folder, const Totals& totals, const Checksums& tables,
                         TableFormat format) {
  const ordered_json summary{{"format_version", result_format_version},
                             {"counters", as_json(totals)},
                             {"skipped_frames", as_json(totals.skipped)},
                             {"stages", as_json(totals.counters.stages)},
                             {"tables", as_json(tables, format)}};
  write_document(folder / summary_name, to_text(summary) + '\n');
}

std::optional<std::vector<std::string>> warnings_if_complete(const std::filesystem::path& folder,
                                                             const Provenance& provenance) {
  try {
    const ordered_json summary = ordered_json::parse(read_document(folder / summary_name));
    const ordered_json wanted = ordered_json::parse(to_text(as_json(provenance)));
    for (const auto& [key, value] : wanted.items()) {
      if (summary.at(key) != value) return std::nullopt;
    }
    if (summary.at("format_version") != result_format_version || !summary.at("skipped_frames").empty() ||
        summary.at("tables") != as_json(read_checksums(folder, provenance.format), provenance.format))
      return std::nullopt;
    return summary.at("warnings").get<std::vector<std::string>>();
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const ordered_json::exception&) {
    return std::nullopt;
  }
}

}  // namespace trellis::io

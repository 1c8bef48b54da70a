#include <calibrate/kernels.hpp>
#include <io/csv_writer.hpp>
#include <io/table_format.hpp>
#include <optional>
#include <reco/residual_files.hpp>

namespace trellis::reco {
namespace {

/// As Millepede's C files have it: the count of all words, then the reals, then the integers.
void write_record(io::OutputFile& file, const MilleRecord& record) {
  const auto write = [&]<class Word>(const Word* words, std::size_t count) {
    file.write({reinterpret_cast<const char*>(words), count * sizeof(Word)});
  };
  const auto words = static_cast<std::int32_t>(record.values.size() + record.labels.size());
  write(&words, 1);
  write(record.values.data(), record.values.size());
  write(record.labels.data(), record.labels.size());
}

void write_residual(io::CsvWriter& table, const Geometry& geometry, const HitResidual& hit) {
  table.fields(hit.track, hit.hit_id, hit.layer);
  if (hit.module >= 0) {
    table.fields(geometry.modules[hit.module].id);
  } else {
    table.fields(std::string_view{});
  }
  table.row(hit.u, hit.v, hit.sigma_u, hit.sigma_v);
}

}  // namespace

void write_residual_files(const std::filesystem::path& folder, const Geometry& geometry,
                          const io::RunSettings& settings, std::span<const Hit> hits, const Result& result) {
  if (!settings.output.needs_hits()) return;
  std::optional<io::CsvWriter> table;
  std::optional<io::OutputFile> records;
  ResidualVisitors visit;
  if (settings.output.residuals) {
    const std::vector<std::string> columns{"track_id",   "hit_id",     "layer",   "module_id",
                                           "residual_u", "residual_v", "sigma_u", "sigma_v"};
    visit.residual = [&geometry, &rows = table.emplace(folder / io::residuals_name, columns)](const HitResidual& hit) {
      write_residual(rows, geometry, hit);
    };
  }
  if (settings.output.millepede) {
    visit.record = [&file = records.emplace(folder / io::mille_name)](const MilleRecord& record) {
      write_record(file, record);
    };
  }
  kernels::for_each_residual(geometry, settings.tracker.fit, hits, result, visit);
  if (table) table->close();
  if (records) records->close();
}

}  // namespace trellis::reco

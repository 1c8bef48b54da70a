#include <algorithm>
#include <cstring>
#include <io/digits.hpp>
#include <io/messages.hpp>
#include <io/result_columns.hpp>
#include <io/result_tables.hpp>
#include <utility>

namespace trellis::io {
namespace {

/// Lists the columns of a row as a format has them.
struct ColumnList {
  TableFormat format;
  std::vector<NpyField> columns{};

  template <class Number>
  void operator()(const char* name, Number /*value*/) {
    columns.push_back(npy_field<Number>(name));
  }
  void operator()(const char* name, const HitList& /*hits*/) {
    if (format == TableFormat::csv) return columns.push_back({name});
    columns.insert(columns.end(), {npy_field<std::int64_t>("first_hit"), npy_field<std::int32_t>("n_hits")});
  }
};

std::vector<NpyField> columns_of(const auto& row, TableFormat format) {
  ColumnList list{format};
  row.describe(list);
  return list.columns;
}

/// Prints each field with a comma after it.
struct CsvFields {
  char* end;

  void operator()(const char* /*name*/, auto number) {
    end = print_number(end, number);
    *end++ = ',';
  }
  void operator()(const char* /*name*/, Quality quality) {
    end = std::ranges::copy(quality_names.at(static_cast<std::size_t>(quality)), end).out;
    *end++ = ',';
  }
  void operator()(const char* /*name*/, const HitList& hits) {
    for (const std::uint64_t id : hits.ids) {
      end = print_number(end, id);
      *end++ = ' ';
    }
    end -= hits.ids.empty() ? 0 : 1;
    *end++ = ',';
  }
};

struct NpyFields {
  char* end;

  void operator()(const char* /*name*/, auto number) {
    std::memcpy(end, &number, sizeof number);
    end += sizeof number;
  }
  void operator()(const char* name, const HitList& hits) {
    (*this)(name, hits.first);
    (*this)(name, static_cast<std::int32_t>(hits.ids.size()));
  }
};

std::size_t hits_in(const TrackRow& row) { return row.hits.ids.size(); }
std::size_t hits_in(const auto& /*row*/) { return 0; }

}  // namespace

ResultTables::ResultTables(const std::filesystem::path& folder, const OutputSettings& settings, TableFormat format,
                           int threads)
    : folder_{folder},
      settings_{settings},
      format_{format},
      threads_{threads},
      tracks_{
          open(folder, "tracks", columns_of(TrackRow{.track = {}, .has_covariances = settings.covariances}, format))},
      vertices_{open(folder, "vertices", columns_of(VertexRow{.vertex = {}}, format))},
      seed_vertices_{open(folder, "seed_vertices", vertices_.layout.fields)} {
  if (format == TableFormat::npy) hit_ids_ = open(folder, "hit_ids", {npy_field<std::uint64_t>()});
}

ResultTables::Table ResultTables::open(const std::filesystem::path& folder, const std::string& table,
                                       std::vector<NpyField> columns) const {
  const std::string name = table_name(table, format_);
  const NpyHeader layout{std::move(columns)};
  return {name, layout, TableWriter{folder / name, header_of(layout).size(), threads_}};
}

std::string ResultTables::header_of(const NpyHeader& layout) const {
  if (format_ == TableFormat::npy) return format_npy_header(layout);
  std::vector<std::string> names;
  for (const NpyField& column : layout.fields) names.push_back(column.name);
  return join(names, ",") + '\n';
}

void ResultTables::append_rows(Table& table, std::size_t count, const auto& row_at) const {
  const std::size_t columns = table.layout.fields.size(), row_bytes = table.layout.row_bytes();
  if (format_ == TableFormat::csv) {
    table.writer.append(count, [&](std::size_t index, ByteBuffer& buffer) {
      const auto row = row_at(index);
      CsvFields fields{buffer.room_for((columns + hits_in(row)) * (longest_number + 1))};
      row.describe(fields);
      fields.end[-1] = '\n';
      buffer.end_at(fields.end);
    });
  } else {
    table.writer.append(count, [&](std::size_t index, ByteBuffer& buffer) {
      NpyFields fields{buffer.room_for(row_bytes)};
      row_at(index).describe(fields);
      buffer.end_at(fields.end);
    });
  }
  table.layout.rows += count;
}

void ResultTables::append(const Result& part) {
  append_tracks(part);  // first: they count their vertices from the rows so far
  append_vertices(vertices_, part.vertices);
  append_vertices(seed_vertices_, part.seed_vertices);
}

void ResultTables::append_clusters(std::span<const Hit> hits, std::span<const Module> modules) {
  if (!clusters_) clusters_ = open(folder_, "clusters", columns_of(ClusterRow{.hit = {}}, format_));
  append_rows(*clusters_, hits.size(), [&](std::size_t index) {
    return ClusterRow{hits[index], modules[hits[index].module].id};
  });
}

void ResultTables::add_v0s(std::span<const V0> v0s) {
  v0s_ = open(folder_, "v0s", columns_of(V0Row{.v0 = {}}, format_));
  append_rows(*v0s_, v0s.size(), [&](std::size_t index) {
    return V0Row{v0s[index], static_cast<std::int64_t>(index)};
  });
}

void ResultTables::append_tracks(const Result& part) {
  first_hits_.resize(part.tracks.size());
  if (hit_ids_) append_hit_ids(part, *hit_ids_);
  const auto first_vertex = static_cast<std::int64_t>(vertices_.layout.rows);
  append_rows(tracks_, part.tracks.size(), [&](std::size_t index) {
    const Track& track = part.tracks[index];
    return TrackRow{.track = track,
                    .id = static_cast<std::int64_t>(tracks_.layout.rows + index),
                    .vertex_id = track.vertex < 0 ? -1 : first_vertex + track.vertex,
                    .hits = {part.hits_of(track), first_hits_[index]},
                    .has_covariances = settings_.covariances};
  });
}

void ResultTables::append_hit_ids(const Result& part, Table& table) {
  table.writer.append(part.tracks.size(), [&](std::size_t index, ByteBuffer& buffer) {
    const std::span<const std::uint64_t> ids = part.hits_of(part.tracks[index]);
    NpyFields fields{buffer.room_for(ids.size_bytes())};
    for (const std::uint64_t id : ids) fields("", id);
    buffer.end_at(fields.end);
    first_hits_[index] = std::ssize(ids);
  });
  // The counts become places.
  for (std::int64_t& first : first_hits_) table.layout.rows += std::exchange(first, table.layout.rows);
}

void ResultTables::append_vertices(Table& table, const std::vector<Vertex>& vertices) const {
  append_rows(table, vertices.size(), [&](std::size_t index) {
    return VertexRow{vertices[index], static_cast<std::int64_t>(table.layout.rows + index)};
  });
}

Checksums ResultTables::close() {
  Checksums checksums;
  const auto finish = [&](Table& table) { checksums[table.name] = table.writer.close(header_of(table.layout)); };
  for (Table* table : {&tracks_, &vertices_, &seed_vertices_}) finish(*table);
  for (std::optional<Table>* table : {&hit_ids_, &clusters_, &v0s_}) {
    if (*table) finish(**table);
  }
  return checksums;
}

}  // namespace trellis::io

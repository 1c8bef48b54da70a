#include <convert/acts_ids.hpp>
#include <io/csv_writer.hpp>

namespace trellis::acts {
namespace {

constexpr std::array<unsigned, 5> packed_bits{12, 12, 16, 8, 16};  // of each part, from the top

}  // namespace

BarcodeColumns::BarcodeColumns(const io::TableReader& table) {
  if (!table.find_column(barcode_names.front())) {
    columns_ = {table.column("particle_id")};
    return;
  }
  for (const char* name : barcode_names) columns_.push_back(table.column(name));
}

Barcode BarcodeColumns::read(const io::TableReader& table) const {
  Barcode barcode{};
  for (std::size_t i = 0; i < columns_.size(); ++i) barcode[i] = table.get<std::uint64_t>(columns_[i]);
  if (!are_packed()) return barcode;
  std::uint64_t rest = barcode.front();
  for (std::size_t i = 0; i < barcode.size(); ++i) {
    barcode[i] = rest >> (64 - packed_bits[i]);
    rest <<= packed_bits[i];
  }
  return barcode;
}

std::uint64_t packed(const Barcode& barcode) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < barcode.size(); ++i) number = number << packed_bits[i] | barcode[i];
  return number;
}

void write_ids(const std::filesystem::path& sample, const std::vector<std::uint64_t>& events,
               const std::map<std::uint64_t, Barcode>& barcodes) {
  io::CsvWriter frames{sample / "acts_events.csv", {"rof", "event"}};
  for (const std::uint64_t event : events) frames.row(frames.rows(), event);
  frames.close();
  if (barcodes.empty()) return;

  std::vector<std::string> columns{"particle_id"};
  columns.insert(columns.end(), barcode_names.begin(), barcode_names.end());
  io::CsvWriter particles{sample / "acts_particles.csv.gz", columns};
  for (const auto& [id, parts] : barcodes) particles.row(id, parts[0], parts[1], parts[2], parts[3], parts[4]);
  particles.close();
}

std::vector<std::uint64_t> read_event_numbers(const std::filesystem::path& sample) {
  const auto file = io::find_optional_table(sample, "acts_events");
  if (!file) throw io::InputError{sample, "has no acts_events.csv; name the sample that 'trellis convert acts' made"};
  io::TableReader table{*file, {"rof", "event"}};
  std::vector<std::uint64_t> events;
  while (table.next()) {
    const auto event = table.get<std::uint64_t>(table.column("event"));
    if (table.get<std::uint64_t>(table.column("rof")) != events.size()) table.fail("rof must count the rows, from 0");
    if (!events.empty() && event <= events.back()) table.fail("the events must rise");
    events.push_back(event);
  }
  return events;
}

std::map<std::uint64_t, Barcode> read_barcodes(const std::filesystem::path& sample) {
  std::map<std::uint64_t, Barcode> barcodes;
  if (const auto file = io::find_optional_table(sample, "acts_particles")) {
    io::TableReader table{*file, {"particle_id", barcode_names.front()}};
    const BarcodeColumns columns{table};
    while (table.next()) barcodes[table.get<std::uint64_t>(table.column("particle_id"))] = columns.read(table);
  }
  return barcodes;
}

}  // namespace trellis::acts

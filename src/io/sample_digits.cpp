#include <fmt/format.h>

#include <algorithm>
#include <io/binary_table.hpp>
#include <io/calibration_files.hpp>
#include <io/csv_writer.hpp>
#include <io/detector_file.hpp>
#include <io/limits.hpp>
#include <io/module_file.hpp>
#include <io/sample_digits.hpp>
#include <io/table_reader.hpp>
#include <tracking/result.hpp>

namespace trellis::io {

/// One of the two forms.
class DigitFile {
 public:
  explicit DigitFile(const Geometry& geometry) : geometry_{&geometry}, index_{geometry.modules} {}
  virtual ~DigitFile() = default;

  /// As DigitReader::read.
  virtual bool read(std::size_t count, std::vector<Digit>& digits) = 0;
  [[nodiscard]] virtual double progress() const = 0;
  /// Throws an InputError that names the file and the place of the last digit.
  [[noreturn]] virtual void fail(const std::string& cause) const = 0;

 protected:
  [[nodiscard]] Digit checked(std::uint64_t module_id, std::int64_t frame, std::int64_t column, std::int64_t row,
                              float charge) const {
    const std::optional<int> module = index_.find(module_id);
    if (!module) fail(ModuleIndex::unknown(module_id));
    const Digit digit{frame, pixel_at(*module, column, row), charge};
    if (const auto fault = fault_of_digit(*geometry_, digit))
      fail(fmt::format("the digit at col {}, row {} {}", column, row, *fault));
    return digit;
  }

 private:
  const Geometry* geometry_;
  ModuleIndex index_;
};

namespace {

constexpr const char* binary_digits_name = "digits.bin";

struct DigitRecord {
  std::uint64_t module_id;
  std::int64_t frame;
  std::uint16_t column, row;
  float charge;
};

static_assert(sizeof(DigitRecord) == 24, "as docs/formats.md has it, without padding");

constexpr std::array<std::uint32_t, 1> digit_record_bytes{sizeof(DigitRecord)};
constexpr BinaryFormat digit_format{{'T', 'R', 'L', 'S', 'D', 'I', 'G', 'I'}, "digit", digit_record_bytes};

class BinaryDigits final : public DigitFile {
 public:
  BinaryDigits(const std::filesystem::path& file, const Geometry& geometry)
      : DigitFile{geometry}, file_{file, digit_format} {}

  bool read(std::size_t count, std::vector<Digit>& digits) override {
    std::array<DigitRecord, 2048> records;  // stay in cache
    for (const std::size_t end = read_ + std::min(count, file_.size() - read_); read_ < end;) {
      const std::span chunk = std::span{records}.first(std::min(records.size(), end - read_));
      file_.read(read_, chunk);
      for (const auto& [module_id, frame, column, row, charge] : chunk) {
        ++read_;
        digits.push_back(checked(module_id, frame, column, row, charge));
      }
    }
    return read_ < file_.size();
  }

  [[nodiscard]] double progress() const override {
    return static_cast<double>(read_) / std::max<double>(file_.size(), 1);
  }
  [[noreturn]] void fail(const std::string& cause) const override { file_.fail_at(read_ - 1, cause); }

 private:
  BinaryReader file_;
  std::size_t read_ = 0;
};

TableReader open_digits(const std::filesystem::path& file) { return {file, {"module_id", "col", "row"}}; }

class CsvDigits final : public DigitFile {
 public:
  CsvDigits(const std::filesystem::path& file, const Geometry& geometry)
      : DigitFile{geometry}, table_{open_digits(file)} {}

  bool read(std::size_t count, std::vector<Digit>& digits) override {
    for (; count > 0; --count) {
      if (!table_.next()) return false;
      digits.push_back(checked(table_.get<std::uint64_t>(module_), table_.get<std::int64_t>(frame_, 0),
                               table_.get<std::int64_t>(column_), table_.get<std::int64_t>(row_),
                               table_.get_unless_blank(charge_, 0.F)));
    }
    return true;
  }

  [[nodiscard]] double progress() const override { return table_.progress(); }
  [[noreturn]] void fail(const std::string& cause) const override { table_.fail(cause); }

 private:
  TableReader table_;
  Column module_ = table_.column("module_id"), column_ = table_.column("col"), row_ = table_.column("row");
  std::optional<Column> frame_ = table_.find_column("rof"), charge_ = table_.find_column("charge");
};

std::filesystem::path require_digits(const std::filesystem::path& folder) {
  const std::optional<std::filesystem::path> file = find_digits(folder);
  if (!file) throw InputError{folder, "has no digits.csv, digits.csv.gz or digits.bin beside a modules.csv"};
  if (!is_regular_file(*file)) throw InputError{*file, "must be an ordinary file, as it may be read more than once"};
  return *file;
}

}  // namespace

std::optional<std::filesystem::path> find_digits(const std::filesystem::path& folder) {
  if (!is_directory(folder)) return std::nullopt;
  if (has_hits(folder) && !find_optional_table(folder, "modules")) return std::nullopt;
  std::optional<std::filesystem::path> table = find_optional_table(folder, "digits");
  if (!exists(folder / binary_digits_name)) return table;
  if (table) throw InputError{folder, "has both digits.bin and " + table->filename().string() + "; remove one"};
  return folder / binary_digits_name;
}

std::filesystem::path find_input(const std::filesystem::path& folder) {
  const std::optional<std::filesystem::path> digits = find_digits(folder);
  return digits ? *digits : find_hits(folder);
}

Pixel pixel_at(int module, std::int64_t column, std::int64_t row) {
  const auto narrow = [](std::int64_t number) {
    return static_cast<std::uint16_t>(std::min<std::uint64_t>(number, max_pixels_along));
  };
  return {module, narrow(column), narrow(row)};
}

std::optional<std::string> fault_of_digit(const Geometry& geometry, const Digit& digit) {
  const Module& module = geometry.modules[digit.pixel.module];
  if (!has_pixel(geometry, digit.pixel)) {
    if (module.columns() == 0 || module.rows() == 0)
      return fmt::format("needs the pitch_u and pitch_v of module {}", module.id);
    return fmt::format("is off module {}, which has col 0 to {} along u, and row 0 to {} along v", module.id,
                       module.columns() - 1, module.rows() - 1);
  }
  if (!std::isfinite(digit.charge) || digit.charge < 0) return "has a charge that is negative or not finite";
  if (std::abs(static_cast<double>(digit.frame)) > last_frame_of(geometry.layers[module.layer]))
    return fmt::format("has a rof beyond the limit of {:g} ns", limits::time_ns);
  return std::nullopt;
}

DigitReader::DigitReader(const std::filesystem::path& folder, const StoredCalibration* calibration)
    : path_{require_digits(folder)}, geometry_{std::make_unique<Geometry>(read_detector_of(folder, calibration))} {
  if (geometry_->modules.empty()) throw InputError{folder, "has digits, which need a modules.csv with their modules"};
  if (path_.filename() != binary_digits_name) {
    const TableReader table = open_digits(path_);
    table.warn_of_unused_columns({"digit_id", "module_id", "rof", "col", "row", "charge"}, "a digit",
                                 !table.find_column("rof") || !table.find_column("charge"));
  }
  file_ = open();
}

std::shared_ptr<DigitFile> DigitReader::open() const {
  if (path_.filename() == binary_digits_name) return std::make_shared<BinaryDigits>(path_, *geometry_);
  return std::make_shared<CsvDigits>(path_, *geometry_);
}

bool DigitReader::read(std::size_t count, std::vector<Digit>& digits) { return file_->read(count, digits); }

std::vector<Digit> DigitReader::read_all() {
  file_ = open();
  std::vector<Digit> digits;
  if (read(limits::hits, digits))
    file_->fail(fmt::format("the limit is {} digits for a sample that is loaded whole", limits::hits));
  return digits;
}

double DigitReader::progress() const { return file_->progress(); }

DigitSample read_digit_sample(const std::filesystem::path& folder) {
  DigitReader reader{folder};
  return {reader.geometry(), reader.read_all()};
}

void write_digits(const std::filesystem::path& folder, const Geometry& geometry, std::vector<Digit> digits,
                  HitsFormat format) {
  const auto module_of = [&](const Digit& digit) -> const Module& { return geometry.modules.at(digit.pixel.module); };
  const auto order = [&](const Digit& digit) {
    return std::tuple{frame_time(geometry.layers[module_of(digit).layer], digit.frame).begin, digit.frame, digit.pixel};
  };
  if (!std::ranges::is_sorted(digits, {}, order)) std::ranges::stable_sort(digits, {}, order);
  if (format == HitsFormat::binary) {
    BinaryWriter file{folder / binary_digits_name, digit_format, 1, digits.size()};
    for (const Digit& digit : digits)
      file.write(DigitRecord{module_of(digit).id, digit.frame, digit.pixel.column, digit.pixel.row, digit.charge});
    return file.close();
  }
  const bool has_charge = std::ranges::any_of(digits, [](const Digit& digit) { return digit.charge != 0; });
  std::vector<std::string> columns{"digit_id", "module_id", "rof", "col", "row"};
  if (has_charge) columns.emplace_back("charge");
  CsvWriter table{folder / (format == HitsFormat::csv ? "digits.csv" : "digits.csv.gz"), columns};
  for (const Digit& digit : digits) {
    table.fields(table.rows(), module_of(digit).id, digit.frame, digit.pixel.column, digit.pixel.row);
    if (has_charge) table.fields(digit.charge);
    table.end_row();
  }
  table.close();
}

}  // namespace trellis::io

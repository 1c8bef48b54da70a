#include <fmt/format.h>

#include <array>
#include <io/csv_writer.hpp>
#include <io/digits.hpp>
#include <stdexcept>

namespace trellis::io {
namespace {

constexpr std::size_t flush_bytes = 1 << 16;  // stays in cache

template <class Number>
void append_number(std::string& text, Number number) {
  std::array<char, longest_number> digits{};
  const char* end = print_number(digits.data(), number);
  text.append(digits.data(), end - digits.data());
}

}  // namespace

CsvWriter::CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& columns)
    : file_{path}, columns_{columns.size()} {
  for (const std::string& column : columns) fields(column);
  end_row();
}

void CsvWriter::end_row() {
  if (fields_in_row_ != columns_) throw std::logic_error("a row does not match its table's header");
  fields_in_row_ = 0;
  ++lines_;
  text_.back() = '\n';
  if (text_.size() < flush_bytes) return;
  file_.write(text_);
  text_.clear();
}

void CsvWriter::close() {
  file_.write(text_);
  file_.close();
}

void CsvWriter::append(std::int64_t value) { append_number(text_, value); }
void CsvWriter::append(std::uint64_t value) { append_number(text_, value); }
void CsvWriter::append(float value) { append_number(text_, value); }
void CsvWriter::append(double value) { append_number(text_, value); }
void CsvWriter::append(Fixed number) { text_ += fmt::format("{:.{}f}", number.value, number.decimals); }

void CsvWriter::append(std::span<const std::uint64_t> ids) {
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (i > 0) text_ += ' ';
    append(ids[i]);
  }
}

}  // namespace trellis::io

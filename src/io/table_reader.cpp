#include <fmt/format.h>

#include <algorithm>
#include <io/limits.hpp>
#include <io/messages.hpp>
#include <io/table_reader.hpp>

namespace trellis::io {
namespace {

constexpr std::string_view separators = ",;\t| ";
constexpr std::size_t nowhere = std::string_view::npos;

/// The quote that closes the one at `opening`. Two in a row stand for one in the text.
std::size_t closing_quote(std::string_view line, std::size_t opening) {
  std::size_t quote = line.find('"', opening + 1);
  while (quote != nowhere && line.substr(quote).starts_with("\"\"")) quote = line.find('"', quote + 2);
  return quote;
}

std::string_view unquote(std::string_view field) {
  field = trim(field);
  const bool quoted = field.size() >= 2 && field.front() == '"' && field.back() == '"';
  return quoted ? trim(field.substr(1, field.size() - 2)) : field;
}

bool is_empty(std::string_view field) { return field.empty(); }

/// As in 20,000 or 1.250, but not in 0.250, 1250.000 or 1.25.
bool may_separate_thousands(std::string_view number, std::size_t mark) {
  constexpr std::size_t group = 3;
  const std::size_t first = number.find_first_of("0123456789");
  return first < mark && mark - first <= group && number[first] != '0' && number.size() == mark + 1 + group &&
         number.find_first_of("eE") == nowhere;
}

}  // namespace

std::optional<std::filesystem::path> find_optional_table(const std::filesystem::path& folder, const std::string& name) {
  const std::filesystem::path plain = folder / (name + ".csv");
  const std::filesystem::path gzipped = folder / (name + ".csv.gz");
  if (exists(plain) && exists(gzipped)) {
    throw InputError{folder, fmt::format("has both {0}.csv and {0}.csv.gz; remove one", name)};
  }
  if (exists(plain)) return plain;
  if (exists(gzipped)) return gzipped;
  return std::nullopt;
}

std::filesystem::path find_table(const std::filesystem::path& folder, const std::string& name) {
  if (auto table = find_optional_table(folder, name)) return *table;
  throw InputError{folder / (name + ".csv"), "there is no such file, plain or gzipped"};
}

TableReader::TableReader(const std::filesystem::path& path, const std::vector<std::string_view>& required)
    : lines_{path} {
  read_header(required);
}

TableReader::TableReader(const TableReader& whole, LineReader lines)
    : lines_{std::move(lines)},
      separator_{whole.separator_},
      header_line_{whole.header_line_},
      names_{whole.names_},
      decimal_mark_{whole.decimal_mark_},
      mark_is_certain_{whole.mark_is_certain_} {}

void TableReader::read_header(const std::vector<std::string_view>& required) {
  // If no line has all the names, the message is about the one that has most.
  std::vector<std::string_view> fewest_missing = required;
  std::int64_t best_line = 1;
  while (lines_.number() <= limits::lines_above_header) {
    std::optional<std::string_view> text = lines_.next();
    if (!text) break;
    if (text->starts_with('#')) text->remove_prefix(1);  // as NumPy writes it
    for (const char separator : separators) {
      separator_ = separator;
      if (!split(*text)) continue;
      while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
      names_.resize(fields_.size());
      std::ranges::transform(fields_, names_.begin(), normal_name);
      std::vector<std::string_view> missing = required;
      std::erase_if(missing, [&](std::string_view name) { return std::ranges::count(names_, name) > 0; });
      header_line_ = line();
      if (missing.empty()) return;
      if (missing.size() < fewest_missing.size()) {
        fewest_missing = missing;
        best_line = line();
      }
    }
  }
  if (line() == 0) throw InputError{path(), "the file is empty"};
  const char* cause = fewest_missing == required ? "found no header; it needs the columns" : "missing column";
  throw InputError{path(), best_line, fmt::format("{} '{}'", cause, join(fewest_missing, "', '"))};
}

std::optional<Column> TableReader::find_column(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end()) return std::nullopt;
  if (std::ranges::count(names_, name) > 1) {
    throw InputError{path(), header_line_, fmt::format("there are two columns '{}'", name)};
  }
  return Column{static_cast<std::size_t>(found - names_.begin())};
}

Column TableReader::column(std::string_view name) const {
  if (const auto found = find_column(name)) return *found;
  throw InputError{path(), header_line_, fmt::format("missing column '{}'", name)};
}

bool TableReader::split(std::string_view line) {
  fields_.clear();
  for (std::size_t begin = 0; begin <= line.size();) {
    const std::size_t first = line.find_first_not_of(' ', begin);
    if (separator_ == ' ' && first == nowhere) break;
    const bool quoted = first != nowhere && line[first] == '"';
    const std::size_t quote = quoted ? closing_quote(line, first) : first;
    if (quoted && quote == nowhere) return false;
    const std::size_t end = std::min(line.find(separator_, quote), line.size());
    fields_.push_back(unquote(line.substr(begin, end - begin)));
    begin = end + 1;
  }
  return true;
}

/// The quick way, for a line of the right length with nothing around its fields.
bool TableReader::split_plain(std::string_view line) {
  fields_.resize(names_.size());
  const auto bare = [](char letter) { return letter > '"'; };  // spaces, tabs and the quote come before
  std::size_t begin = 0;
  for (std::string_view& field : fields_) {
    if (begin >= line.size()) return false;
    const std::size_t end = std::min(line.find(separator_, begin), line.size());
    field = {line.data() + begin, end - begin};
    if (field.empty() || !bare(field.front()) || !bare(field.back())) return false;
    begin = end + 1;
  }
  return begin > line.size();
}

bool TableReader::next() {
  while (const std::optional<std::string_view> line = lines_.next()) {
    if (split_plain(*line)) return true;
    const bool closed = split(*line);
    if (closed && std::ranges::all_of(fields_, is_empty)) continue;
    while (fields_.size() > names_.size() && fields_.back().empty()) fields_.pop_back();
    if (closed && fields_.size() == names_.size()) return true;
    if (line->starts_with('#')) continue;
    if (!closed) fail("a quote is not closed on its line");
    fail(fmt::format("the row has {} fields, but the header has {}", fields_.size(), names_.size()));
  }
  if (doubt_ && !mark_is_certain_) throw InputError{*doubt_};
  return false;
}

void TableReader::weigh_mark(std::string_view text, std::size_t mark, Column column, bool mostly_whole) const {
  if (!(mostly_whole || text[mark] == ',') || !may_separate_thousands(text, mark)) {
    mark_is_certain_ = true;
  } else if (!doubt_) {
    doubt_.emplace(path(), line(),
                   fmt::format("{} {} is ambiguous: write no thousands separators, or a fourth decimal",
                               names_[column.index], excerpt(text)));
  }
}

template <class Number>
Number TableReader::parse(std::string_view text, Column column, bool mostly_whole) const {
  try {
    std::string with_point{text};
    if (const std::size_t mark = text.find_first_of(".,"); mark != nowhere) {
      if (decimal_mark_ == 0) decimal_mark_ = text[mark];
      if (text[mark] != decimal_mark_ || text.find_last_of(".,") != mark) {
        throw std::invalid_argument("is ambiguous: use one decimal mark in a file, and no thousands separators");
      }
      weigh_mark(text, mark, column, mostly_whole);
      with_point[mark] = '.';
    }
    return parse_number<Number>(with_point);
  } catch (const std::invalid_argument& error) {
    fail(fmt::format("{} {} {}", names_[column.index], excerpt(text), error.what()));
  }
}

template int TableReader::parse(std::string_view, Column, bool) const;
template std::int64_t TableReader::parse(std::string_view, Column, bool) const;
template std::uint64_t TableReader::parse(std::string_view, Column, bool) const;
template float TableReader::parse(std::string_view, Column, bool) const;
template double TableReader::parse(std::string_view, Column, bool) const;

std::vector<std::uint64_t> TableReader::ids(Column column) const {
  std::vector<std::uint64_t> ids;
  for (std::string_view rest = text(column); !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (word.empty()) continue;
    std::uint64_t id = 0;
    ids.push_back(parse_plain(word, id) ? id : parse<std::uint64_t>(word, column, true));
  }
  return ids;
}

void TableReader::warn_of_unused_columns(const std::vector<std::string>& known, const char* what,
                                         bool lacks_one) const {
  std::vector<std::string> unused;
  bool suspect = lacks_one;
  for (const std::string& name : names_) {
    if (name.empty() || std::ranges::count(known, name) > 0) continue;
    unused.push_back(excerpt(name));
    suspect = suspect || closest(name, known);
  }
  if (unused.empty() || !suspect) return;
  warn(fmt::format("{}: columns not used: {}; those of {} are {}", path().string(), join(unused), what, join(known)));
}

void TableReader::fail(const std::string& cause) const { throw InputError{path(), line(), cause}; }

}  // namespace trellis::io

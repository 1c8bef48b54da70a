#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <io/errors.hpp>
#include <io/files.hpp>
#include <io/input_file.hpp>
#include <io/limits.hpp>
#include <io/messages.hpp>
#include <io/output_file.hpp>
#include <io/settings_file.hpp>
#include <io/text.hpp>
#include <nlohmann/json.hpp>
#include <set>

namespace trellis::io {
namespace {

/// The parser bounds the depth of brackets, but not that of dotted keys.
void check_nesting(const std::filesystem::path& file, std::string_view text) {
  int line = 1, dots = 0;
  for (const char letter : text) {
    if (letter == '\n') {
      ++line;
      dots = 0;
    } else if (letter == '.' && ++dots > limits::dots_per_line) {
      throw InputError{file, line, fmt::format("more than the limit of {} dots in a line", limits::dots_per_line)};
    }
  }
}

toml::table parse_toml(const std::filesystem::path& file) {
  const std::string text = read_document(file);
  check_nesting(file, text);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError{file, error.source().begin.line, fmt::format("not TOML: {}", error.description())};
  }
}

/// A value as it would be typed after --set, so that both are read by the same rules.
std::string as_text(const toml::node& node) {
  if (const auto* word = node.as_string()) return word->get();
  if (const auto* integer = node.as_integer()) return fmt::format("{}", integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* flag = node.as_boolean()) return fmt::format("{}", flag->get());
  if (!node.is_array()) throw std::invalid_argument("a value must be a number, a word, true, false or a list");
  std::string items;
  for (const toml::node& item : *node.as_array()) items += (items.empty() ? "" : ", ") + as_text(item);
  return "[" + items + "]";
}

void check_version(std::string_view text) {
  if (int version = 0; parse_plain(trim(text), version) && version == settings_format_version) return;
  throw std::invalid_argument(fmt::format("unknown format_version; this Trellis reads {}", settings_format_version));
}

class SettingsReader {
 public:
  SettingsReader(std::filesystem::path file, RunSettings& settings) : file_{std::move(file)}, settings_{&settings} {}

  void read_table(const std::string& prefix, const toml::table& table) {
    // In the order of the file: its version comes first, and so does the first fault.
    std::vector<std::pair<std::string, const toml::node*>> entries;
    for (const auto& [name, node] : table) entries.emplace_back(prefix + normal_name(name.str()), &node);
    std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.second->source().begin.line; });
    for (const auto& [key, node] : entries) {
      try {
        read_node(key, *node);
      } catch (const std::invalid_argument& error) {
        throw InputError{file_, node->source().begin.line, error.what()};
      }
    }
  }

 private:
  void read_node(const std::string& key, const toml::node& node) {
    if (node.is_table()) return read_table(key + ".", *node.as_table());
    if (!seen_.insert(key).second) throw std::invalid_argument("setting " + excerpt(key) + " is given twice");
    if (key == "format_version") return check_version(as_text(node));
    if (key != "passes" || !node.is_array_of_tables()) return assign(*settings_, key, as_text(node));

    const toml::array& passes = *node.as_array();
    settings_->tracker.passes.clear();
    assign(*settings_, key, std::to_string(passes.size()));
    for (std::size_t i = 0; i < passes.size(); ++i) read_table(fmt::format("passes.{}.", i), *passes[i].as_table());
  }

  std::filesystem::path file_;
  RunSettings* settings_;
  std::set<std::string> seen_;
};

std::string format_setting(const Setting& setting) {
  const Description& description = setting.description;
  const std::string unit = description.unit.empty() ? "" : fmt::format(" [{}]", description.unit);
  const std::string allowed = setting.allowed.empty() ? "" : fmt::format(" ({})", setting.allowed);
  const std::string value = setting.get().dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  constexpr int comment_column = 30;
  return fmt::format("{:<{}}  #{} {}{}\n", fmt::format("{} = {}", description.name, value), comment_column, unit,
                     description.meaning, allowed);
}

}  // namespace

void read_settings(const std::filesystem::path& file, RunSettings& settings) {
  SettingsReader{file, settings}.read_table("", parse_toml(file));
}

Settings read_settings(const std::filesystem::path& file, const Settings& settings) {
  RunSettings all{settings};
  read_settings(file, all);
  const nlohmann::ordered_json given = to_json(all), used = to_json(RunSettings{all.tracker});
  for (const auto& [key, value] : given.items()) {
    if (value != used.at(key))
      warn(fmt::format("{}: {} is not a setting of the tracker, and has no effect", file.string(), key));
  }
  return all.tracker;
}

void write_settings(const std::filesystem::path& file, const Settings& settings) {
  validate(settings);
  write_document(file, format_settings({settings}));
}

std::string format_settings(RunSettings settings) {
  std::string text = fmt::format("format_version = {}\n", settings_format_version);
  if (settings.tracker.passes.empty()) text += "passes = 0\n";
  std::string section;
  for (const Setting& setting : list_settings(settings)) {
    if (setting.section != section) {
      section = setting.section;
      text += section.starts_with("passes.") ? "\n[[passes]]  # " + section + "\n" : "\n[" + section + "]\n";
    }
    text += format_setting(setting);
  }
  return text;
}

}  // namespace trellis::io

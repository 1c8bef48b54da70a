#include <fmt/format.h>

#include <algorithm>
#include <io/limits.hpp>
#include <io/messages.hpp>
#include <io/run_settings.hpp>
#include <io/text.hpp>
#include <nlohmann/json.hpp>

namespace trellis::io {
namespace {

using nlohmann::ordered_json;

void describe(InputSettings& input, const auto& visit) {
  visit({"triggers", "", "A table of t_min and t_max; only frames that overlap a row are reconstructed."},
        input.triggers);
  visit({"peripheral_triggers", "", "The same for the peripheral vertex search and its passes."},
        input.peripheral_triggers);
  visit({"vertices", "", "A table of vertices that replace the seed vertices."}, input.vertices);
  visit({"estimate_beam", "", "Find the beam's position from the hits first."}, input.estimate_beam);
}

void describe(OutputSettings& output, const auto& visit) {
  visit({"covariances", "", "Add both covariance matrices of each track to tracks.csv."}, output.covariances);
  visit({"residuals", "", "Write each hit's unbiased residuals to residuals.csv."}, output.residuals);
  visit({"millepede", "", "Write each track as a record for Millepede II to mille.bin."}, output.millepede);
  visit({"v0s", "", "Find K0s and Lambda decays, and write them to v0s.csv."}, output.v0s);
}

/// The items of a list, with or without brackets.
std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const std::size_t end = std::min(list.find_first_of("[], "), list.size());
    if (end > 0) items.push_back(list.substr(0, end));
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return items;
}

/// How values of a type are read, shown and explained. This one is for numbers.
template <class Value>
struct Form {
  static std::string allowed(const Description& limits) {
    return fmt::format("{}from {:g} to {:g}", limits.may_be_automatic ? "\"auto\", or " : "", limits.lowest,
                       limits.highest);
  }
  static ordered_json show(Value number) {
    if constexpr (std::is_same_v<Value, float>) return as_printed(number);
    return number;
  }
  static Value read(std::string_view text, const Description& limits) {
    if (limits.may_be_automatic && normal_name(text) == "auto") return automatic;
    const auto number = parse_number<Value>(text);
    using Rounded = std::conditional_t<std::is_integral_v<Value>, double, Value>;
    if (number < static_cast<Rounded>(limits.lowest) || number > static_cast<Rounded>(limits.highest)) {
      throw std::invalid_argument("is not " + allowed(limits));
    }
    return number;
  }
};

template <class Number>
struct Form<std::vector<Number>> {
  static std::string allowed(const Description& limits) { return "a list, each " + Form<Number>::allowed(limits); }
  static ordered_json show(const std::vector<Number>& numbers) {
    ordered_json list = ordered_json::array();
    for (const Number number : numbers) list.push_back(Form<Number>::show(number));
    return list;
  }
  static std::vector<Number> read(std::string_view text, const Description& limits) {
    std::vector<Number> numbers;
    for (const std::string_view item : items_of(text)) numbers.push_back(Form<Number>::read(item, limits));
    return numbers;
  }
};

template <>
struct Form<LayerMask> {
  static std::string allowed(const Description& /*unused*/) { return "a list of layers, or \"all\""; }
  static ordered_json show(LayerMask mask) {
    if (mask == all_layers) return "all";
    ordered_json list = ordered_json::array();
    for (int layer = 0; layer < max_layers; ++layer) {
      if (has_layer(mask, layer)) list.push_back(layer);
    }
    return list;
  }
  static LayerMask read(std::string_view text, const Description& /*unused*/) {
    if (normal_name(text) == "all") return all_layers;
    LayerMask mask = 0;
    for (const int layer : Form<std::vector<int>>::read(text, {"", "", "", 0, max_layers - 1})) {
      mask |= layer_bit(layer);
    }
    return mask;
  }
};

template <>
struct Form<bool> {
  static std::string allowed(const Description& /*unused*/) { return ""; }
  static ordered_json show(bool value) { return value; }
  static bool read(std::string_view text, const Description& /*unused*/) {
    const std::string word = normal_name(text);
    if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
    if (word == "false" || word == "no" || word == "off" || word == "0") return false;
    throw std::invalid_argument("is neither true nor false");
  }
};

template <>
struct Form<std::string> {
  static std::string allowed(const Description& /*unused*/) { return ""; }
  static ordered_json show(const std::string& text) { return text; }
  static std::string read(std::string_view text, const Description& /*unused*/) { return std::string{text}; }
};

template <class Enum>
concept NamedEnum = std::is_enum_v<Enum>;

template <NamedEnum Enum>
struct Form<Enum> {
  static constexpr auto names = names_of(Enum{});

  static std::string allowed(const Description& /*unused*/) { return fmt::format("one of {}", join(names)); }
  static ordered_json show(Enum value) { return names.at(static_cast<std::size_t>(value)); }
  static Enum read(std::string_view text, const Description& description) {
    const auto found = std::ranges::find(names, normal_name(text));
    if (found == names.end()) throw std::invalid_argument("is not " + allowed(description));
    return static_cast<Enum>(found - names.begin());
  }
};

[[noreturn]] void refuse_unknown(const std::string& key, const std::vector<Setting>& known, std::size_t passes) {
  std::vector<std::string> keys(known.size());
  std::ranges::transform(known, keys.begin(), &Setting::key);
  std::optional<std::string> meant = closest(key, keys);
  const std::string name = key.substr(key.rfind('.') + 1);
  const auto namesake = std::ranges::find(known, name, [](const Setting& other) { return other.description.name; });
  if (!meant && namesake != known.end()) meant = namesake->key();

  std::string hint = meant ? fmt::format("did you mean '{}'?", *meant) : "`trellis config` lists them";
  if (key.starts_with("passes.") && meant && meant->starts_with("passes.") && meant->ends_with("." + name)) {
    hint = fmt::format("write passes.N.{}, where N counts the {} passes from 0", name, passes);
  }
  throw std::invalid_argument(fmt::format("unknown setting {}; {}", excerpt(key), hint));
}

}  // namespace

std::vector<Setting> list_settings(RunSettings& settings) {
  std::size_t& bytes = settings.tracker.max_memory;
  std::vector<Setting> list{{"",
                             {"max_memory", "bytes", "Most working memory of the tracker; 0 for no limit."},
                             "a size such as \"500M\"",
                             [&bytes] { return ordered_json(bytes); },
                             [&bytes](std::string_view text) { bytes = parse_size(text); }}};
  const auto add_section = [&](const std::string& section, auto& values) {
    describe(values, [&]<class Value>(const Description& description, Value& value) {
      list.push_back({section, description, Form<Value>::allowed(description),
                      [&value, description] {
                        const ordered_json shown = Form<Value>::show(value);
                        return description.may_be_automatic && shown == automatic ? ordered_json("auto") : shown;
                      },
                      [&value, description](std::string_view text) { value = Form<Value>::read(text, description); }});
    });
  };
  add_section("input", settings.input);
  add_section("output", settings.output);
  for_each_section(settings.tracker, add_section);
  add_section("v0s", settings.v0s);
  std::vector<Pass>& passes = settings.tracker.passes;
  for (std::size_t i = 0; i < passes.size(); ++i) add_section(fmt::format("passes.{}", i), passes[i]);
  return list;
}

void assign(RunSettings& settings, std::string_view key, std::string_view value) {
  std::vector<Pass>& passes = settings.tracker.passes;
  std::vector<Setting> list = list_settings(settings);
  list.push_back({"", {"passes", "", ""}, "", nullptr, [&passes](std::string_view text) {
                    passes.resize(Form<int>::read(text, {"", "", "", 0, limits::passes}));
                  }});
  const std::string name = normal_name(key);
  const auto setting = std::ranges::find(list, name, &Setting::key);
  if (setting == list.end()) refuse_unknown(name, list, passes.size());
  try {
    setting->set(trim(value));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("setting {}: {} {}", name, excerpt(value), error.what()));
  }
}

ordered_json to_json(RunSettings settings) {
  ordered_json values;
  for (const Setting& setting : list_settings(settings)) values[setting.key()] = setting.get();
  return values;
}

}  // namespace trellis::io

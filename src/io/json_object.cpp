#include <fmt/format.h>

#include <algorithm>
#include <io/errors.hpp>
#include <io/input_file.hpp>
#include <io/json_object.hpp>
#include <io/limits.hpp>
#include <io/messages.hpp>
#include <io/text.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

namespace trellis::io {
namespace {

using nlohmann::json;

/// Under this key, which normal_name cannot make, an object holds the lines of its keys and of its own start.
constexpr const char* lines_key = " ";

/// A text that knows up to which line it has been read.
class CountingBuffer : public std::stringbuf {
 public:
  explicit CountingBuffer(const std::string& text) : std::stringbuf{text, std::ios::in}, counted_{gptr()} {}

  int line() {
    line_ += static_cast<int>(std::count(counted_, gptr(), '\n'));
    counted_ = gptr();
    return line_;
  }

 private:
  char* counted_;
  int line_ = 1;
};

json with_normal_keys(json& object, json lines) {
  json normal{{lines_key, std::move(lines)}};
  for (auto& [key, value] : object.get_ref<json::object_t&>()) normal[normal_name(key)] = std::move(value);
  return normal;
}

}  // namespace

json read_json(const std::filesystem::path& file) {
  CountingBuffer text{read_document(file)};
  std::vector<json> open_objects;
  const auto observe = [&](int depth, json::parse_event_t event, json& parsed) {
    if (depth > limits::nesting) {
      throw InputError{file, text.line(), fmt::format("nested deeper than the limit of {}", limits::nesting)};
    }
    if (event == json::parse_event_t::object_start) {
      open_objects.push_back({{lines_key, text.line()}});
    } else if (event == json::parse_event_t::key) {
      const std::string key = normal_name(parsed.get<std::string>());
      if (!open_objects.back().emplace(key, text.line()).second) {
        throw InputError{file, text.line(), fmt::format("key {} is given twice", excerpt(key))};
      }
    } else if (event == json::parse_event_t::object_end) {
      parsed = with_normal_keys(parsed, std::move(open_objects.back()));
      open_objects.pop_back();
    }
    return true;
  };
  try {
    std::istream stream{&text};
    return json::parse(stream, observe, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const json::exception& error) {
    constexpr std::size_t longest_cause = 200;  // it quotes the input
    const std::string_view cause = error.what();
    throw InputError{file, text.line(), fmt::format("not JSON:{}", cause.substr(cause.find(']') + 1, longest_cause))};
  }
}

JsonObject::JsonObject(const json& object, std::filesystem::path file, std::string name)
    : object_{&object}, file_{std::move(file)}, name_{std::move(name)} {
  if (!object.is_object()) throw InputError{file_, name_ + " must be an object in braces"};
}

bool JsonObject::has(const std::string& key) {
  known_.push_back(key);
  return object_->contains(key) && !object_->at(key).is_null();
}

const json& JsonObject::member(const std::string& key) {
  if (!has(key)) fail(key, fmt::format("missing key '{}'", key));
  return object_->at(key);
}

std::string JsonObject::text(const std::string& key) {
  const json& value = member(key);
  if (value.is_structured()) fail(key, fmt::format("'{}' must be a single value", key));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

template <class Number>
Number JsonObject::number(const std::string& key) {
  const std::string digits = text(key);
  try {
    return parse_number<Number>(digits);
  } catch (const std::invalid_argument& error) {
    fail(key, fmt::format("{} {} {}", key, excerpt(digits), error.what()));
  }
}

template int JsonObject::number(const std::string&);
template float JsonObject::number(const std::string&);
template double JsonObject::number(const std::string&);

JsonObject JsonObject::object(const std::string& key) {
  if (!member(key).is_object()) fail(key, fmt::format("'{}' must be an object in braces", key));
  return {member(key), file_, key};
}

std::vector<JsonObject> JsonObject::objects(const std::string& key, const std::string& item) {
  const json& list = member(key);
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&json::is_object))) {
    fail(key, fmt::format("'{}' must be a list of objects", key));
  }
  std::vector<JsonObject> objects;
  for (const json& element : list) objects.emplace_back(element, file_, fmt::format("{} {}", item, objects.size()));
  return objects;
}

void JsonObject::check_other_keys() const {
  std::vector<std::string> absent = known_;
  std::erase_if(absent, [&](const std::string& key) { return object_->contains(key); });
  for (const auto& [key, value] : object_->get_ref<const json::object_t&>()) {
    if (key == lines_key || std::ranges::count(known_, key) > 0) continue;
    if (const auto meant = closest(key, absent)) {
      fail(key, fmt::format("unknown key {}; did you mean '{}'?", excerpt(key), *meant));
    }
    warn(fmt::format("{}:{}: {}: key {} is not used", file_.string(), line_of(key), name_, excerpt(key)));
  }
}

int JsonObject::line_of(const std::string& key) const {
  const json& lines = object_->at(lines_key);
  return lines.value(key, lines.at(lines_key).get<int>());
}

void JsonObject::fail(const std::string& key, const std::string& cause) const {
  throw InputError{file_, line_of(key), name_ + ": " + cause};
}

}  // namespace trellis::io

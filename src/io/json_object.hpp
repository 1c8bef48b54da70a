#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace trellis::io {

/// A JSON file, with the lines of its keys kept for JsonObject. It may have comments, but no key twice.
nlohmann::json read_json(const std::filesystem::path& file);

/// Reads the members of an object from read_json, whatever their letter case. Errors name the file and the line.
class JsonObject {
 public:
  /// `name` is what messages call it, such as "layer 3".
  JsonObject(const nlohmann::json& object, std::filesystem::path file, std::string name);

  /// These count `key` as known.
  bool has(const std::string& key);
  std::string text(const std::string& key);
  template <class Number>
  Number number(const std::string& key);
  JsonObject object(const std::string& key);
  /// The objects of a list, named `item` and their index.
  std::vector<JsonObject> objects(const std::string& key, const std::string& item);

  template <class Number>
  Number number(const std::string& key, Number otherwise) {
    return has(key) ? number<Number>(key) : otherwise;
  }

  /// Refuses a key that looks like a misspelling of an absent one, and warns of any other that was not asked for.
  void check_other_keys() const;

  /// Names the line of `key`, or of the object if it has no such key.
  [[noreturn]] void fail(const std::string& key, const std::string& cause) const;

 private:
  const nlohmann::json& member(const std::string& key);
  [[nodiscard]] int line_of(const std::string& key) const;

  const nlohmann::json* object_;
  std::filesystem::path file_;
  std::string name_;
  std::vector<std::string> known_;
};

}  // namespace trellis::io

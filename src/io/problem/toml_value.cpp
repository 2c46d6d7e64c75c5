#include "io/problem/toml_value.h"

#include <cmath>
#include <limits>
#include <sstream>

#include "core/runtime/check.h"

namespace spanfit::internal::formats {
namespace {

// toml++ recurses once for each part of a dotted key, with no limit.
void check_key_depth(std::string_view text, const std::string& source) {
  constexpr int kMaxDotCount = 5000;  // Above any formula's count, and within the stack's capacity.
  int line = 1;
  int dot_count = 0;
  for (const char character : text) {
    dot_count = character == '\n' || character == ',' ? 0 : dot_count + (character == '.');
    line += character == '\n';
    require(dot_count <= kMaxDotCount, "{}, line {}: too many dots", source, line);
  }
}

}  // namespace

std::string TomlValue::format_location() const {
  if (key_path_.empty()) return *source_;
  return fmt::format("{}, line {}: {}", *source_, node_->source().begin.line, key_path_);
}

void TomlValue::fail(std::string_view cause) const {
  throw Error(fmt::format("{}: {}", format_location(), cause));
}

Strings TomlValue::list_keys() const {
  Strings keys;
  for (const auto& [key, value] : get_table()) keys.emplace_back(key.str());
  return keys;
}

void TomlValue::require_known_keys(const Strings& known_keys) const {
  for (const std::string& key : list_keys()) {
    if (contains_string(known_keys, key)) continue;
    (*this)[key].fail("unknown key; the valid keys here are " + join_strings(known_keys));
  }
}

std::optional<TomlValue> TomlValue::find(std::string_view key) const {
  const toml::node* node = get_table().get(key);
  if (!node) return std::nullopt;
  return make_child(*node, fmt::format("{}{}{}", key_path_, key_path_.empty() ? "" : ".", key));
}

TomlValue TomlValue::operator[](std::string_view key) const {
  if (auto value = find(key)) return *value;
  fail(fmt::format("the key '{}' is missing", key));
}

std::vector<TomlValue> TomlValue::list_items() const {
  if (!is_array()) fail_with_type("an array");
  std::vector<TomlValue> items;
  for (const toml::node& node : *node_->as_array()) {
    items.push_back(make_child(node, fmt::format("{}[{}]", key_path_, items.size())));
  }
  return items;
}

std::vector<TomlValue> TomlValue::list_tables(std::string_view key) const {
  const auto value = find(key);
  if (!value) return {};
  return value->is_table() ? std::vector{*value} : value->list_items();
}

bool TomlValue::get_bool() const {
  if (!node_->is_boolean()) fail_with_type("true or false");
  return node_->as_boolean()->get();
}

std::string TomlValue::get_string() const {
  if (!node_->is_string()) fail_with_type("a quoted string");
  return node_->as_string()->get();
}

int TomlValue::get_positive_integer() const {
  if (!node_->is_integer()) fail_with_type("an integer");
  const std::int64_t value = node_->as_integer()->get();
  if (value < 1 || value > std::numeric_limits<int>::max()) fail("it must be a positive count");
  return static_cast<int>(value);
}

std::optional<double> TomlValue::get_number() const {
  if (node_->is_integer()) return static_cast<double>(node_->as_integer()->get());
  if (!node_->is_floating_point()) return std::nullopt;
  const double value = node_->as_floating_point()->get();
  if (!std::isfinite(value)) fail("it must be finite");
  return value;
}

Formula TomlValue::get_formula() const {
  if (const auto number = get_number()) return {fmt::format("{}", *number), format_location()};
  if (!node_->is_string()) fail_with_type("a number, or a formula in quotes");
  std::string text = get_string();
  for (char& character : text) {
    if (std::isspace(static_cast<unsigned char>(character)) != 0) character = ' ';
  }
  return {text, format_location()};
}

const toml::table& TomlValue::get_table() const {
  if (!is_table()) fail_with_type("a table");
  return *node_->as_table();
}

TomlValue TomlValue::make_child(const toml::node& node, std::string key_path) const {
  TomlValue child(node, *source_);
  child.key_path_ = std::move(key_path);
  return child;
}

void TomlValue::fail_with_type(std::string_view expected_type) const {
  fail(fmt::format("expected {}, found {}", expected_type,
                   (std::ostringstream() << node_->type()).str()));
}

toml::table parse_toml(std::string_view text, const std::string& source) {
  check_key_depth(text, source);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}, line {}, column {}: {}", source, error.source().begin.line,
                            error.source().begin.column, error.description()));
  }
}

}  // namespace spanfit::internal::formats

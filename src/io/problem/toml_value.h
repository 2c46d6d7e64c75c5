// A TOML node with its location, for typed access whose errors name the line and the key.
#pragma once

#include <toml++/toml.h>

#include <optional>

#include "io/problem/expression.h"

namespace spanfit::internal::formats {

/// `node` and `source` must outlive it. Each accessor throws Error on a wrong type.
class TomlValue {
 public:
  TomlValue(const toml::node& node, const std::string& source) : node_(&node), source_(&source) {}

  /// For example "problem.toml, line 3: domain.low[0]".
  std::string format_location() const;
  [[noreturn]] void fail(std::string_view cause) const;

  bool is_table() const { return node_->is_table(); }
  bool is_array() const { return node_->is_array(); }

  Strings list_keys() const;
  void require_known_keys(const Strings& known_keys) const;
  std::optional<TomlValue> find(std::string_view key) const;
  /// Throws Error if the key is missing.
  TomlValue operator[](std::string_view key) const;

  std::vector<TomlValue> list_items() const;
  /// No table, the table [key], or all tables [[key]].
  std::vector<TomlValue> list_tables(std::string_view key) const;

  bool get_bool() const;
  std::string get_string() const;
  int get_positive_integer() const;
  /// Unset unless the node is a number. Throws Error if it is not finite.
  std::optional<double> get_number() const;
  /// From a string or a number.
  Formula get_formula() const;

 private:
  const toml::table& get_table() const;
  TomlValue make_child(const toml::node& node, std::string key_path) const;
  [[noreturn]] void fail_with_type(std::string_view expected_type) const;

  const toml::node* node_;
  const std::string* source_;
  std::string key_path_;  ///< Empty for the root.
};

/// Throws Error with `source`, the line and the column.
toml::table parse_toml(std::string_view text, const std::string& source);

}  // namespace spanfit::internal::formats

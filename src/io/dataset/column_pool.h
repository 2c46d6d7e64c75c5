// Tracks which columns of a table have been assigned to a role.
#pragma once

#include "io/dataset/columns.h"
#include "spanfit/column_name.h"

namespace spanfit::internal::formats {

/// An exact name has priority over a case-insensitive match, and that over a column number.
ColumnIndices find_columns(const Table& table, const std::string& name);

/// Throws Error, naming the option, unless exactly one non-empty column has this name or number.
Index find_column(const Table& table, const std::string& name, std::string_view option_name);

/// In every method, `option_name` is the option that an error message refers the user to.
class ColumnPool {
 public:
  /// All columns start unassigned, except those with neither a name nor cells.
  explicit ColumnPool(const Table& table);

  const ColumnIndices& get_unassigned() const { return unassigned_; }

  /// Removes the columns from the pool, and returns them. Throws Error if one is not in the pool.
  ColumnIndices assign(const ColumnIndices& columns);
  ColumnIndices assign_by_name(const Strings& names, std::string_view option_name);
  ColumnIndices assign_by_role(std::initializer_list<ColumnRole> roles,
                               std::string_view option_name);

  /// At most one unassigned column for each role, in the order of `roles`.
  ColumnIndices find_by_role(std::initializer_list<ColumnRole> roles,
                             std::string_view option_name) const;
  /// The unassigned columns among t, x, y and z.
  ColumnIndices find_coordinates() const;
  /// Unassigned numeric columns whose names identify neither a coordinate, a value nor a weight.
  ColumnIndices find_unrecognized() const;

  /// Throws Error with the file's name, the cause and the list of columns.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  ColumnRole get_role(Index column) const;

  const Table& table_;
  ColumnIndices unassigned_;
};

}  // namespace spanfit::internal::formats

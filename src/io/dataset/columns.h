// Names and cells of the columns of a table.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/dataset/string_list.h"
#include "spanfit/model_file.h"
#include "spanfit/table.h"

namespace spanfit::internal::formats {

using ColumnIndices = std::vector<Index>;
using RowIndices = std::vector<Index>;

/// Moves an array into shared ownership.
template <class T>
SharedValues make_shared_values(Array<T> array) {
  const auto owner = std::make_shared<const Array<T>>(std::move(array));
  return {*owner, owner};
}

ColumnIndices concatenate_columns(std::initializer_list<ColumnIndices> lists);
ColumnIndices list_all_columns(const Table& table);

/// Empty unless every column has a name.
Strings get_column_names(const Table& table, const ColumnIndices& columns);
/// Each column's name or, if it has none, its number.
Strings get_column_labels(const Table& table, const ColumnIndices& columns);
std::string join_column_labels(const Table& table, const ColumnIndices& columns,
                               std::string_view separator = ", ");

bool has_date_column(const Table& table, const ColumnIndices& columns);

/// Throws Error if a cell is complex. Dates are divided by `time_unit`, which is in seconds.
SharedValues extract_real(const Table& table, const ColumnIndices& columns,
                          const RowIndices& skipped_rows = {}, double time_unit = 1.0);

/// Also throws Error, naming the line and `description`, if a cell is missing or infinite.
SharedValues extract_finite(const Table& table, const ColumnIndices& columns,
                            std::string_view description);

/// The name of the id column of a set of functions, or "id" if it has none.
std::string get_id_name(const Labels& labels);
std::vector<double> extract_ids(const Table& table, Index column);
/// 1, 2, ..., count.
std::vector<double> make_sequential_ids(Index count);

}  // namespace spanfit::internal::formats

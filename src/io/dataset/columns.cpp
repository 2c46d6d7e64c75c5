#include "io/dataset/columns.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/runtime/check.h"

namespace spanfit::internal::formats {

ColumnIndices concatenate_columns(std::initializer_list<ColumnIndices> lists) {
  ColumnIndices columns;
  for (const ColumnIndices& list : lists) columns.insert(columns.end(), list.begin(), list.end());
  return columns;
}

ColumnIndices list_all_columns(const Table& table) {
  ColumnIndices columns(table.columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

Strings get_column_names(const Table& table, const ColumnIndices& columns) {
  for (const Index col : columns) {
    if (table.columns[col].name.empty()) return {};
  }
  return get_column_labels(table, columns);
}

Strings get_column_labels(const Table& table, const ColumnIndices& columns) {
  Strings labels;
  for (const Index col : columns) labels.push_back(table.label(col));
  return labels;
}

std::string join_column_labels(const Table& table, const ColumnIndices& columns,
                               std::string_view separator) {
  return join_strings(get_column_labels(table, columns), separator);
}

bool has_date_column(const Table& table, const ColumnIndices& columns) {
  return std::any_of(columns.begin(), columns.end(),
                     [&](Index col) { return table.columns[col].is_date; });
}

SharedValues extract_real(const Table& table, const ColumnIndices& columns,
                          const RowIndices& skipped_rows, double time_unit) {
  SPANFIT_ASSERT(std::is_sorted(skipped_rows.begin(), skipped_rows.end()));
  for (const Index col : columns) {
    for (Index row = 0; table.columns[col].is_complex && row < table.rows(); ++row) {
      if (table.cells.values.imag(row, col) != 0.0) {
        throw Error(fmt::format("{}: column {} must be real", table.locate(row), table.label(col)));
      }
    }
  }
  const SharedValues cells = table.take(columns, skipped_rows);
  if (!has_date_column(table, columns)) return {cells.values.real, cells.owner};
  Array<double> scaled(cells.values.rows(), cells.values.cols());
  for (Index col = 0; col < scaled.cols; ++col) {
    const double unit = table.columns[columns[col]].is_date ? time_unit : 1.0;
    for (Index row = 0; row < scaled.rows; ++row) {
      scaled(row, col) = cells.values.real(row, col) / unit;
    }
  }
  return make_shared_values(std::move(scaled));
}

SharedValues extract_finite(const Table& table, const ColumnIndices& columns,
                            std::string_view description) {
  if (const RowIndices rows = table.incomplete_rows(columns); !rows.empty()) {
    throw Error(fmt::format("{}: {} is missing", table.locate(rows[0]), description));
  }
  SharedValues cells = extract_real(table, columns);
  const View<double> numbers = cells.values.real;
  for (Index row = 0; row < numbers.rows; ++row) {
    for (Index col = 0; col < numbers.cols; ++col) {
      if (std::isfinite(numbers(row, col))) continue;
      throw Error(fmt::format("{}: {} is not finite", table.locate(row), description));
    }
  }
  return cells;
}

std::string get_id_name(const Labels& labels) {
  return labels.keys.empty() ? "id" : labels.keys[0];
}

std::vector<double> extract_ids(const Table& table, Index column) {
  const SharedValues cells = extract_finite(table, {column}, "the function's id");
  std::vector<double> ids(table.rows());
  for (Index row = 0; row < std::ssize(ids); ++row) ids[row] = cells.values.real(row);
  return ids;
}

std::vector<double> make_sequential_ids(Index count) {
  std::vector<double> ids(count);
  std::iota(ids.begin(), ids.end(), 1.0);
  return ids;
}

}  // namespace spanfit::internal::formats

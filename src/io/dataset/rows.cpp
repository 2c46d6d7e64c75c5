#include "io/dataset/rows.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "core/runtime/check.h"
#include "io/dataset/column_pool.h"

namespace spanfit::internal::formats {
namespace {

struct RangeCondition {
  Index column;
  double low;
  double high;
};

RangeCondition parse_condition(const Table& table, const std::string& text,
                               std::string_view option_name) {
  const auto require_syntax = [&](bool is_valid) {
    require(is_valid, "{} {}: expected COLUMN=NUMBER or COLUMN=LOW:HIGH", option_name, text);
  };
  const std::size_t equals = text.rfind('=');
  require_syntax(equals != std::string::npos);
  const std::string range = text.substr(equals + 1);
  const std::size_t colon = range.find(':');
  const auto parse_bound = [&](const std::string& bound, double default_value) {
    if (bound.empty() && colon != std::string::npos) return default_value;
    const auto number = parse_number(bound);
    require_syntax(number && number->imag() == 0.0);
    return number->real();
  };
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Index column = find_column(table, text.substr(0, equals), option_name);
  if (!table.columns[column].problem.empty()) throw Error(table.columns[column].problem);
  return {column, parse_bound(range.substr(0, colon), -kInfinity),
          parse_bound(colon == std::string::npos ? range : range.substr(colon + 1), kInfinity)};
}

// Sets `mask` to `mask_value` in the rows that satisfy every condition of `filter`.
void apply_filter(const Table& table, const std::string& filter, std::string_view option_name,
                  bool mask_value, std::vector<bool>& mask) {
  std::vector<RangeCondition> conditions;
  for (const std::string& condition : split_string(filter, ',')) {
    conditions.push_back(parse_condition(table, condition, option_name));
  }
  bool has_match = false;
  for (Index row = 0; row < table.rows(); ++row) {
    const auto is_satisfied = [&](const RangeCondition& condition) {
      const double cell = table.cells.values.real(row, condition.column);
      return condition.low <= cell && cell <= condition.high;
    };
    if (!std::all_of(conditions.begin(), conditions.end(), is_satisfied)) continue;
    mask[row] = mask_value;
    has_match = true;
  }
  require(has_match, "{}: {} {} matches no row", table.source, option_name, filter);
}

template <class T, class Source>
SharedValues copy_rows(Source source, const RowIndices& rows, Index column_count) {
  Array<T> copy(std::ssize(rows), column_count);
  for (Index row = 0; row < copy.rows; ++row) {
    for (Index col = 0; col < column_count; ++col) copy(row, col) = source(rows[row], col);
  }
  return make_shared_values(std::move(copy));
}

}  // namespace

RowIndices filter_rows(const Table& table, const Strings& keep, const Strings& drop) {
  std::vector<bool> mask(table.rows(), keep.empty());
  for (const std::string& filter : keep) apply_filter(table, filter, "--keep", true, mask);
  for (const std::string& filter : drop) apply_filter(table, filter, "--drop", false, mask);
  RowIndices rows;
  for (Index row = 0; row < table.rows(); ++row) {
    if (mask[row]) rows.push_back(row);
  }
  require(!rows.empty(), "{}: --keep and --drop leave no row", table.source);
  return rows;
}

Table make_subtable(const Table& table, const RowIndices& rows) {
  Table subtable;
  subtable.source = table.source;
  subtable.columns = table.columns;
  subtable.cells = copy_selected_rows(table.cells.values, rows);
  subtable.notes = table.notes;
  if (table.lines.empty()) {
    subtable.source += " (selected rows)";
  } else {
    subtable.lines.reserve(rows.size());
    for (const Index row : rows) subtable.lines.push_back(table.lines[row]);
  }
  return subtable;
}

RowIndices list_remaining_rows(const Table& table, const RowIndices& skipped_rows) {
  SPANFIT_ASSERT(std::is_sorted(skipped_rows.begin(), skipped_rows.end()));
  RowIndices rows;
  rows.reserve(table.rows() - skipped_rows.size());
  for (Index row = 0; row < table.rows(); ++row) {
    if (!std::binary_search(skipped_rows.begin(), skipped_rows.end(), row)) rows.push_back(row);
  }
  return rows;
}

RowIndices find_skipped_rows(const Table& table, const ColumnIndices& columns, Strings& notes) {
  RowIndices rows = table.incomplete_rows(columns);
  if (rows.empty()) return rows;
  require(std::ssize(rows) < table.rows(), "{}: every row lacks a value in one of the columns {}",
          table.source, join_column_labels(table, columns));
  notes.push_back(fmt::format("skipped {} row(s) with a missing value, the first at {}",
                              rows.size(), table.locate(rows[0])));
  return rows;
}

Table drop_incomplete_rows(const Table& table, const ColumnIndices& columns, Strings& notes) {
  const RowIndices skipped_rows = find_skipped_rows(table, columns, notes);
  return skipped_rows.empty() ? table
                              : make_subtable(table, list_remaining_rows(table, skipped_rows));
}

RowIndices find_complete_rows(Values values) {
  RowIndices rows;
  rows.reserve(values.rows());
  for (Index row = 0; row < values.rows(); ++row) {
    bool is_complete = true;
    for (Index col = 0; col < values.cols() && is_complete; ++col) {
      const Complex value = values(row, col);
      is_complete = !std::isnan(value.real()) && !std::isnan(value.imag());
    }
    if (is_complete) rows.push_back(row);
  }
  return rows;
}

SharedValues copy_selected_rows(Values values, const RowIndices& rows) {
  return values.is_complex() ? copy_rows<Complex>(values, rows, values.cols())
                             : copy_rows<double>(values.real, rows, values.cols());
}

UniqueRows find_unique_rows(View<double> array) {
  std::map<std::vector<double>, RowIndices> occurrences;
  std::vector<double> cells(array.cols);
  for (Index row = 0; row < array.rows; ++row) {
    for (Index col = 0; col < array.cols; ++col) {
      cells[col] = array(row, col);
      require(std::isfinite(cells[col]), "row {}: a coordinate or label is not finite", Index{row});
    }
    occurrences[cells].push_back(row);
  }
  UniqueRows unique{Array<double>(0, array.cols), RowIndices(array.rows)};
  for (const auto& [values, rows] : occurrences) {
    for (const Index row : rows) unique.inverse[row] = unique.values.rows;
    unique.values.data.insert(unique.values.data.end(), values.begin(), values.end());
    ++unique.values.rows;
  }
  return unique;
}

std::string format_row(const Strings& names, View<double> values, Index row,
                       std::string_view separator) {
  SPANFIT_ASSERT(std::ssize(names) == values.cols);
  Strings parts;
  for (Index col = 0; col < values.cols; ++col) {
    parts.push_back(fmt::format("{}={}", names[col], values(row, col)));
  }
  return join_strings(parts, separator);
}

}  // namespace spanfit::internal::formats

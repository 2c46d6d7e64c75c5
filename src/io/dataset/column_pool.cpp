#include "io/dataset/column_pool.h"

#include <algorithm>

#include "core/runtime/check.h"

namespace spanfit::internal::formats {

ColumnIndices find_columns(const Table& table, const std::string& name) {
  ColumnIndices exact;
  ColumnIndices case_insensitive;
  ColumnIndices by_number;
  for (Index col = 0; col < std::ssize(table.columns); ++col) {
    if (table.columns[col].name == name) exact.push_back(col);
    if (same_column_name(table.columns[col].name, name)) case_insensitive.push_back(col);
    if (std::to_string(col + 1) == name) by_number.push_back(col);
  }
  if (!exact.empty()) return exact;
  return case_insensitive.empty() ? by_number : case_insensitive;
}

Index find_column(const Table& table, const std::string& name, std::string_view option_name) {
  return ColumnPool(table).assign_by_name({name}, option_name)[0];
}

ColumnPool::ColumnPool(const Table& table) : table_(table) {
  for (Index col = 0; col < std::ssize(table.columns); ++col) {
    const Column& column = table.columns[col];
    if (!column.name.empty() || column.has_numbers || !column.problem.empty()) {
      unassigned_.push_back(col);
    }
  }
}

ColumnIndices ColumnPool::assign(const ColumnIndices& columns) {
  SPANFIT_ASSERT(&columns != &unassigned_);
  for (const Index col : columns) {
    if (std::erase(unassigned_, col) == 0) {
      fail(fmt::format("column {} is empty or is selected twice", table_.label(col)));
    }
  }
  return columns;
}

ColumnIndices ColumnPool::assign_by_name(const Strings& names, std::string_view option_name) {
  ColumnIndices columns;
  for (const std::string& name : names) {
    const ColumnIndices matches = find_columns(table_, name);
    if (matches.size() != 1) {
      fail(fmt::format("{}: {} column is called '{}'; give a name or a number from 1 to {}",
                       option_name, matches.empty() ? "no" : "more than one", name,
                       table_.columns.size()));
    }
    columns.push_back(matches[0]);
  }
  return assign(columns);
}

ColumnIndices ColumnPool::assign_by_role(std::initializer_list<ColumnRole> roles,
                                         std::string_view option_name) {
  return assign(find_by_role(roles, option_name));
}

ColumnIndices ColumnPool::find_by_role(std::initializer_list<ColumnRole> roles,
                                       std::string_view option_name) const {
  ColumnIndices columns;
  for (const ColumnRole role : roles) {
    const std::size_t previous_count = columns.size();
    for (const Index col : unassigned_) {
      if (get_role(col) != role) continue;
      if (columns.size() > previous_count) {
        fail(fmt::format("columns {} and {} mean the same; select one with {}",
                         table_.label(columns.back()), table_.label(col), option_name));
      }
      columns.push_back(col);
    }
  }
  return columns;
}

ColumnIndices ColumnPool::find_coordinates() const {
  return find_by_role({ColumnRole::kTime, ColumnRole::kX, ColumnRole::kY, ColumnRole::kZ},
                      "--coords");
}

ColumnIndices ColumnPool::find_unrecognized() const {
  ColumnIndices columns;
  for (const Index col : unassigned_) {
    if (get_role(col) >= ColumnRole::kFrequency && table_.columns[col].has_numbers) {
      columns.push_back(col);
    }
  }
  return columns;
}

void ColumnPool::fail(std::string_view cause) const {
  constexpr std::size_t kMaxListedColumns = 30;
  Strings labels = get_column_labels(table_, list_all_columns(table_));
  if (labels.size() > kMaxListedColumns) {
    labels.resize(kMaxListedColumns);
    labels.push_back(fmt::format("and {} more", table_.columns.size() - kMaxListedColumns));
  }
  throw Error(
      fmt::format("{}: {} (the columns are {})", table_.source, cause, join_strings(labels)));
}

ColumnRole ColumnPool::get_role(Index column) const {
  return interpret_column_name(table_.columns[column].name).role;
}

}  // namespace spanfit::internal::formats

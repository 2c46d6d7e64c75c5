#include "io/dataset/column_inference.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/runtime/check.h"
#include "io/dataset/column_pool.h"

namespace spanfit::internal::formats {
namespace {

// Whether the column increases by one in each row.
bool is_row_counter(const Table& table, Index col) {
  const Values& cells = table.cells.values;
  for (Index row = 1; row < table.rows(); ++row) {
    if (cells(row, col) - cells(row - 1, col) != 1.0) return false;
  }
  return true;
}

bool has_named_column(const Table& table, const ColumnIndices& columns) {
  return std::any_of(columns.begin(), columns.end(),
                     [&](Index col) { return !table.columns[col].name.empty(); });
}

// With no column named as the value, it is the only one that remains besides the coordinates.
Index infer_value_column(const Table& table, const ColumnPool& pool, bool has_explicit_coords) {
  const ColumnIndices coords = pool.find_coordinates();
  ColumnIndices candidates = pool.find_unrecognized();
  if (has_explicit_coords) {
    candidates = concatenate_columns({candidates, coords});
    if (candidates.size() == 1) return candidates[0];
  } else if (coords.empty()) {
    if (candidates.size() == 2) return candidates[1];
  } else if (coords.size() == 1 && candidates.size() == 1) {
    const bool is_y = interpret_column_name(table.columns[coords[0]].name).role == ColumnRole::kY;
    return is_y && candidates[0] < coords[0] ? coords[0] : candidates[0];
  } else {
    std::erase_if(candidates, [&](Index col) { return is_row_counter(table, col); });
    if (candidates.size() == 1) return candidates[0];
    if (candidates.empty() && coords.size() == 2) return coords[1];
  }
  pool.fail(
      "cannot infer which columns are values and which are coordinates; give --coords and "
      "--values");
}

SampleColumns assign_explicit_columns(ColumnPool& pool, const SampleOptions& options) {
  pool.assign_by_name(options.ignore, "--ignore");
  return {pool.assign_by_name(options.coords, "--coords"),
          pool.assign_by_name(options.values, "--values"),
          pool.assign_by_name(options.imag, "--imag"),
          pool.assign_by_name(options.weight, "--weight"),
          pool.assign_by_name(options.sigma, "--sigma"),
          pool.assign_by_name(options.frequency_column, "--frequency-column"),
          pool.assign_by_name(options.snapshot_column, "--snapshot-column"),
          {}};
}

void assign_weight_column(ColumnPool& pool, SampleColumns& columns) {
  if (columns.weight.empty() && columns.sigma.empty()) {
    columns.weight = pool.assign_by_role({ColumnRole::kWeight}, "--weight");
    columns.sigma = pool.assign_by_role({ColumnRole::kSigma}, "--sigma");
  }
  if (columns.weight.size() + columns.sigma.size() > 1) {
    pool.fail("give one column of weights, with --weight or with --sigma");
  }
}

// A frequency or a snapshot is a key only if other columns remain for the coordinates and values.
// In a frequency response, the frequency is the coordinate.
void assign_key_columns(ColumnPool& pool, SampleColumns& columns) {
  const auto assign_key = [&](ColumnIndices& key, ColumnRole role, std::string_view option_name) {
    const bool has_coords = !columns.coords.empty() || !pool.find_coordinates().empty();
    const std::size_t reserved_count =
        (columns.coords.empty() ? 1 : 0) + (columns.values.empty() ? 1 : 0);
    if (key.empty() && has_coords && pool.get_unassigned().size() > reserved_count) {
      key = pool.assign_by_role({role}, option_name);
    }
    if (key.size() > 1) pool.fail(fmt::format("{} takes one column", option_name));
  };
  assign_key(columns.frequency, ColumnRole::kFrequency, "--frequency-column");
  assign_key(columns.snapshot, ColumnRole::kSnapshot, "--snapshot-column");
}

// A key column may also be a group column.
void assign_group_columns(const Table& table, const Strings& names, ColumnPool& pool,
                          SampleColumns& columns) {
  const ColumnIndices keys = columns.get_keys();
  for (const std::string& name : names) {
    const Index col = find_column(table, name, "--group");
    columns.group.push_back(col);
    if (std::count(keys.begin(), keys.end(), col) == 0) pool.assign({col});
  }
}

void assign_value_columns_by_role(ColumnPool& pool, SampleColumns& columns) {
  columns.values = pool.assign_by_role({ColumnRole::kValue}, "--values");
  const ColumnIndices real = pool.find_by_role({ColumnRole::kReal}, "--values");
  const ColumnIndices imag = pool.find_by_role({ColumnRole::kImag}, "--imag");
  if (real.empty() && imag.empty()) return;
  if (!columns.values.empty() || real.size() != imag.size()) {
    pool.fail("expected either a value, or both re and im; select them with --values and --imag");
  }
  columns.values = pool.assign(real);
  columns.imag = pool.assign(imag);
}

// Returns whether either was inferred by elimination rather than from its name.
bool assign_values_and_coordinates(const Table& table, ColumnPool& pool, SampleColumns& columns) {
  bool is_inferred = false;
  if (columns.values.empty()) assign_value_columns_by_role(pool, columns);
  if (columns.values.empty()) {
    columns.values = pool.assign({infer_value_column(table, pool, !columns.coords.empty())});
    is_inferred = true;
  }
  if (columns.coords.empty()) columns.coords = pool.assign(pool.find_coordinates());
  if (columns.coords.empty()) {
    const ColumnIndices candidates = pool.find_unrecognized();
    if (candidates.size() != 1) pool.fail("cannot infer the coordinates; give --coords");
    columns.coords = pool.assign(candidates);
    is_inferred = true;
  }
  return is_inferred;
}

// The first row that repeats an earlier point while column `col` differs or is not numeric. Such a
// column may identify separate fields, as a trial number does.
std::optional<Index> find_conflicting_row(const Table& table, const ColumnIndices& coords,
                                          Index col) {
  const View<double> cells = table.cells.values.real;
  std::map<std::vector<double>, double> first_cells;
  for (Index row = 0; row < table.rows(); ++row) {
    std::vector<double> point;
    for (const Index coord : coords) point.push_back(cells(row, coord));
    if (std::isnan(std::accumulate(point.begin(), point.end(), 0.0))) continue;
    const auto [entry, is_new] = first_cells.try_emplace(std::move(point), cells(row, col));
    if (!is_new && entry->second != cells(row, col)) return row;
  }
  return std::nullopt;
}

void check_unused_columns(const Table& table, const ColumnPool& pool, const SampleColumns& columns,
                          bool has_explicit_coords, Strings& notes) {
  const ColumnIndices identifying_columns =
      concatenate_columns({columns.coords, columns.get_keys(), columns.group});
  for (const Index col : pool.get_unassigned()) {
    const Column& column = table.columns[col];
    const bool is_empty = !column.has_numbers && column.problem.empty();
    const auto row = has_explicit_coords || is_empty
                         ? std::nullopt
                         : find_conflicting_row(table, identifying_columns, col);
    if (row) {
      throw Error(
          fmt::format("{0}: this point is a duplicate, and column {1} may distinguish the rows; "
                      "add it to --coords, or give --group '{1}', --snapshot-column '{1}' or "
                      "--ignore '{1}'",
                      table.locate(*row), table.label(col)));
    }
    notes.push_back(
        fmt::format("column {} is not used; --coords or --values can select it, and --ignore "
                    "suppresses this note",
                    table.label(col)));
  }
}

// Matches each of `model_names` by name, or else by role (t for time). Empty if one has no match.
ColumnIndices match_model_columns(const Table& table, const ColumnPool& pool,
                                  const Strings& model_names) {
  ColumnIndices columns;
  for (const std::string& name : model_names) {
    const ColumnMeaning meaning = interpret_column_name(name);
    ColumnIndices matches = name.empty() ? ColumnIndices() : find_columns(table, name);
    if (matches.empty() && meaning.role != ColumnRole::kUnknown) {
      matches = pool.find_by_role({meaning.role}, "--coords");
    }
    if (matches.size() != 1) return {};
    const std::string unit = interpret_column_name(table.columns[matches[0]].name).unit;
    if (!unit.empty() && !meaning.unit.empty() && unit != meaning.unit) {
      pool.fail(
          fmt::format("the model was fitted on {}, in another unit; convert the column, or "
                      "name it with --coords",
                      name));
    }
    columns.push_back(matches[0]);
  }
  return columns;
}

}  // namespace

SampleColumns infer_sample_columns(const Table& table, const SampleOptions& options,
                                   Strings& notes) {
  ColumnPool pool(table);
  if (pool.get_unassigned().size() < 2) {
    pool.fail("a fit needs a column of coordinates and one of values");
  }
  SampleColumns columns = assign_explicit_columns(pool, options);
  assign_weight_column(pool, columns);
  if (!columns.imag.empty() && columns.imag.size() != columns.values.size()) {
    pool.fail("--imag needs as many columns as --values");
  }
  assign_key_columns(pool, columns);
  assign_group_columns(table, options.group, pool, columns);
  if (assign_values_and_coordinates(table, pool, columns)) {
    notes.push_back(
        fmt::format("taking column {} as a function of {}; --values and --coords override this",
                    join_column_labels(table, concatenate_columns({columns.values, columns.imag})),
                    join_column_labels(table, columns.coords)));
  }
  check_unused_columns(table, pool, columns, !options.coords.empty(), notes);
  return columns;
}

PositionColumns infer_position_columns(const Table& table, const SampleOptions& options,
                                       Strings& notes) {
  constexpr std::size_t kMaxAxisCount = 3;
  ColumnPool pool(table);
  pool.assign_by_name(options.ignore, "--ignore");
  PositionColumns columns{pool.assign_by_name(options.coords, "--coords"),
                          pool.assign_by_role({ColumnRole::kChannel}, "--ignore")};
  if (columns.coords.empty()) {
    columns.coords =
        pool.assign_by_role({ColumnRole::kX, ColumnRole::kY, ColumnRole::kZ}, "--coords");
  }
  const ColumnIndices remaining = pool.get_unassigned();
  if (columns.coords.empty() && remaining.size() <= kMaxAxisCount &&
      !has_named_column(table, remaining)) {
    columns.coords = pool.assign(remaining);
  }
  if (columns.coords.empty()) pool.fail("cannot infer the positions; give --coords");
  if (!pool.get_unassigned().empty()) {
    notes.push_back(fmt::format("{}: not using column(s) {}", table.source,
                                join_column_labels(table, pool.get_unassigned())));
  }
  return columns;
}

ColumnIndices infer_point_columns(const Table& table, const Strings& coords,
                                  const Strings& model_names, Index dim) {
  ColumnPool pool(table);
  ColumnIndices columns = pool.assign_by_name(coords, "--coords");
  if (columns.empty()) columns = match_model_columns(table, pool, model_names);
  if (columns.empty()) {
    const bool model_has_names = !join_strings(model_names, "").empty();
    const bool is_single_column = dim == 1 && pool.get_unassigned().size() == 1;
    if (!has_named_column(table, list_all_columns(table)) ||
        (is_single_column && !model_has_names)) {
      columns = pool.get_unassigned();
    } else if (!model_has_names) {
      columns = pool.find_coordinates();
    }
  }
  if (std::ssize(columns) != dim) {
    pool.fail(fmt::format("the model needs {} coordinate(s){}{}; select them with --coords", dim,
                          model_names.empty() ? "" : ": ", join_strings(model_names)));
  }
  return columns;
}

std::optional<Index> find_key_column(const Table& table, const std::string& name) {
  const ColumnIndices matches = match_model_columns(table, ColumnPool(table), {name});
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

}  // namespace spanfit::internal::formats

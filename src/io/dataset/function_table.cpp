#include "io/dataset/function_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/runtime/check.h"
#include "io/dataset/column_pool.h"
#include "io/dataset/rows.h"

namespace spanfit::internal::formats {
namespace {

constexpr const char* kLayoutHint =
    "for a column or a row for each function, give --layout columns or --layout rows";

struct FunctionColumns {
  ColumnIndices id;
  ColumnIndices coords;
  ColumnIndices values;
  ColumnIndices weight;
};

// Missing cells stay, as NaN.
SharedValues extract_with_missing(const Table& table, const ColumnIndices& columns,
                                  Strings& notes) {
  if (const RowIndices rows = table.incomplete_rows(columns); !rows.empty()) {
    notes.push_back(fmt::format("skipped the missing values in {} row(s), the first at {}",
                                rows.size(), table.locate(rows[0])));
  }
  return extract_real(table, columns);
}

// Assigns the columns in `names` if all of them exist and are unassigned, and otherwise none.
ColumnIndices assign_if_present(const Table& table, ColumnPool& pool, const Strings& names) {
  const ColumnIndices& unassigned = pool.get_unassigned();
  ColumnIndices columns;
  for (const std::string& name : names) {
    const ColumnIndices matches = find_columns(table, name);
    if (matches.size() != 1 || std::count(unassigned.begin(), unassigned.end(), matches[0]) == 0) {
      return {};
    }
    columns.push_back(matches[0]);
  }
  return pool.assign(columns);
}

// Looks for the encoder's id column, and then for a conventional name.
ColumnIndices assign_default_id(const Table& table, ColumnPool& pool, const Labels& model_labels) {
  ColumnIndices id = assign_if_present(table, pool, model_labels.keys);
  for (const char* name : {"id", "function", "curve", "function_id", "curve_id"}) {
    if (id.empty()) id = assign_if_present(table, pool, {name});
  }
  return id;
}

// Assigns the columns that the options, the encoder's labels or conventional names identify.
FunctionColumns assign_named_columns(const Table& table, ColumnPool& pool,
                                     const FunctionOptions& options, const Labels& model_labels) {
  pool.assign_by_name(options.ignore, "--ignore");
  FunctionColumns columns{pool.assign_by_name(options.id, "--id"),
                          pool.assign_by_name(options.coords, "--coords"),
                          pool.assign_by_name(options.values, "--values"),
                          pool.assign_by_name(options.weight, "--weight")};
  if (columns.id.size() > 1 || columns.weight.size() > 1) {
    pool.fail("--id and --weight each take one column");
  }
  if (columns.id.empty()) columns.id = assign_default_id(table, pool, model_labels);
  if (columns.coords.empty()) {
    columns.coords = assign_if_present(table, pool, model_labels.coordinates);
  }
  if (columns.weight.empty()) {
    columns.weight = pool.assign_by_role({ColumnRole::kWeight}, "--weight");
  }
  return columns;
}

// An id repeats for each point of its function, so at most half of the cells are distinct.
bool is_plausible_id(const Table& table, Index column) {
  Strings discarded_notes;
  const std::vector<double> ids =
      extract_ids(drop_incomplete_rows(table, {column}, discarded_notes), column);
  return 2 * find_unique_rows(ids).values.rows <= std::ssize(ids);
}

// Columns that no name identifies are taken in the order id, coordinates, value.
FunctionColumns infer_long_columns(const Table& table, const FunctionOptions& options,
                                   const Labels& model_labels, Index model_dim, Strings& notes) {
  ColumnPool pool(table);
  const ColumnIndices& unassigned = pool.get_unassigned();
  const auto assign_with_note = [&](const ColumnIndices& columns, std::string_view role,
                                    std::string_view option_name) {
    notes.push_back(fmt::format("taking {} as the {}; {} overrides this",
                                join_column_labels(table, columns), role, option_name));
    return pool.assign(columns);
  };
  FunctionColumns columns = assign_named_columns(table, pool, options, model_labels);
  if (columns.values.empty()) columns.values = assign_if_present(table, pool, model_labels.values);
  if (columns.values.empty())
    columns.values = pool.assign_by_role({ColumnRole::kValue}, "--values");
  if (columns.values.empty() && !unassigned.empty()) {
    columns.values = assign_with_note({unassigned.back()}, "value", "--values");
  }
  if (columns.coords.empty()) columns.coords = pool.assign(pool.find_coordinates());
  const Index reserved_count = columns.coords.empty() ? model_dim : 0;
  if (columns.id.empty() && std::ssize(unassigned) > reserved_count) {
    columns.id = assign_with_note({unassigned.front()}, "function's id", "--id");
    if (!is_plausible_id(table, columns.id[0])) {
      pool.fail(fmt::format("no column identifies the functions; give --id or, {}", kLayoutHint));
    }
  }
  if (columns.coords.empty() && !unassigned.empty()) {
    columns.coords = assign_with_note(ColumnIndices(unassigned), "coordinates", "--coords");
  }
  if (columns.coords.empty() || columns.values.empty()) {
    pool.fail(fmt::format("a long table needs an id, coordinates and values; {}", kLayoutHint));
  }
  if (!unassigned.empty()) {
    notes.push_back(fmt::format("not using {}", join_column_labels(table, unassigned)));
  }
  return columns;
}

// The permutation that sorts by id and then by point, so that the order in a file has no effect.
RowIndices sort_by_id_and_point(const std::vector<double>& ids, View<double> x) {
  RowIndices order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
    if (ids[a] != ids[b]) return ids[a] < ids[b];
    for (Index col = 0; col < x.cols; ++col) {
      if (x(a, col) != x(b, col)) return x(a, col) < x(b, col);
    }
    return false;
  });
  return order;
}

// Whether the rows of `cells`, permuted by `order`, repeat with this period.
bool is_periodic(View<double> cells, const RowIndices& order, Index period) {
  for (Index row = period; row < cells.rows; ++row) {
    for (Index col = 0; col < cells.cols; ++col) {
      if (cells(order[row], col) != cells(order[row - period], col)) return false;
    }
  }
  return true;
}

bool is_evenly_spaced(const std::vector<Index>& offsets) {
  for (Index i = 0; i < std::ssize(offsets); ++i) {
    if (offsets[i] != i * offsets[1]) return false;
  }
  return true;
}

void read_long_layout(const Table& full_table, const FunctionColumns& columns,
                      FunctionData& functions) {
  const Table table = drop_incomplete_rows(
      full_table, concatenate_columns({columns.id, columns.coords, columns.weight}),
      functions.notes);
  const std::vector<double> ids = columns.id.empty() ? std::vector<double>(table.rows(), 1.0)
                                                     : extract_ids(table, columns.id[0]);
  const SharedValues x = extract_finite(table, columns.coords, "a coordinate");
  const SharedValues weight = extract_finite(table, columns.weight, "a weight");
  const SharedValues values = extract_with_missing(table, columns.values, functions.notes);
  RowIndices order = sort_by_id_and_point(ids, x.values.real);

  for (Index row = 0; row < table.rows(); ++row) {
    if (!functions.ids.empty() && functions.ids.back() == ids[order[row]]) continue;
    functions.ids.push_back(ids[order[row]]);
    functions.offsets.push_back(row);
  }
  functions.offsets.push_back(table.rows());
  functions.values = copy_selected_rows(values.values, order);
  const Index point_count = functions.offsets[1];
  if (is_evenly_spaced(functions.offsets) && is_periodic(x.values.real, order, point_count) &&
      is_periodic(weight.values.real, order, point_count)) {
    // The functions share one grid: reshape to (functions, points·outputs).
    View<double>& sorted = functions.values.values.real;
    sorted = {sorted.data, std::ssize(functions.ids), point_count * sorted.cols};
    functions.offsets.clear();
    order.resize(point_count);
  }
  functions.x = copy_selected_rows(x.values, order);
  if (!columns.weight.empty()) functions.weight = copy_selected_rows(weight.values, order);
  functions.labels = {.coordinates = get_column_names(table, columns.coords),
                      .values = get_column_names(table, columns.values),
                      .column_axis = columns.values.size() > 1,
                      .keys = get_column_names(table, columns.id)};
}

// Any id column is ignored, and the functions are numbered from 1.
void read_column_layout(const Table& full_table, const FunctionOptions& options,
                        const Labels& model_labels, FunctionData& functions) {
  ColumnPool pool(full_table);
  FunctionColumns columns = assign_named_columns(full_table, pool, options, model_labels);
  if (columns.coords.empty()) columns.coords = pool.assign(pool.find_coordinates());
  if (columns.coords.empty() && !pool.get_unassigned().empty()) {
    columns.coords = pool.assign({pool.get_unassigned().front()});
    functions.notes.push_back(fmt::format("taking {} as the coordinate; --coords overrides this",
                                          full_table.label(columns.coords[0])));
  }
  if (columns.values.empty()) columns.values = pool.get_unassigned();
  if (columns.values.empty()) pool.fail("no column remains for a function");
  const Table table = drop_incomplete_rows(
      full_table, concatenate_columns({columns.coords, columns.weight}), functions.notes);
  functions.x = extract_finite(table, columns.coords, "a coordinate");
  functions.weight = extract_finite(table, columns.weight, "a weight");
  functions.values = extract_with_missing(table, columns.values, functions.notes);
  View<double>& cells = functions.values.values.real;
  cells = {cells.data, cells.cols, cells.rows, cells.col_stride, cells.row_stride};  // Transpose.
  functions.ids = make_sequential_ids(cells.rows);
  functions.labels.coordinates = get_column_names(table, columns.coords);
}

// The names of the columns if they are numbers, else 0, 1, 2, ...
SharedValues parse_header_grid(const Table& table, const ColumnIndices& columns, Strings& notes) {
  Array<double> grid(std::ssize(columns), 1);
  for (Index i = 0; i < grid.rows; ++i) {
    const auto number = parse_number(table.columns[columns[i]].name);
    if (!number) {
      std::iota(grid.data.begin(), grid.data.end(), 0.0);
      notes.emplace_back(
          "taking the points as 0, 1, 2, ...; give --points, or --header-line 1 if the first "
          "line of a table lists them");
      break;
    }
    grid(i) = number->real();
  }
  return make_shared_values(std::move(grid));
}

void read_grid_file(const FunctionOptions& options, const Labels& model_labels,
                    const std::string& values_source, FunctionData& functions) {
  const Table grid = read_table(options.points);
  ColumnPool pool(grid);
  ColumnIndices coords = pool.assign_by_name(options.coords, "--coords");
  if (coords.empty()) coords = assign_if_present(grid, pool, model_labels.coordinates);
  if (coords.empty()) coords = pool.get_unassigned();
  const Index value_count = functions.values.values.cols();
  require(grid.rows() == value_count, "{} has {} points, but each row of {} has {} values",
          grid.source, grid.rows(), values_source, value_count);
  functions.x = extract_finite(grid, coords, "a coordinate");
  functions.labels.coordinates = get_column_names(grid, coords);
}

void read_row_layout(const Table& table, const FunctionOptions& options, const Labels& model_labels,
                     FunctionData& functions) {
  ColumnPool pool(table);
  pool.assign_by_name(options.ignore, "--ignore");
  ColumnIndices id = pool.assign_by_name(options.id, "--id");
  if (id.empty()) id = assign_default_id(table, pool, model_labels);
  if (id.size() > 1) pool.fail("--id takes one column");
  if (!options.weight.empty()) pool.fail("--weight needs --layout long or --layout columns");
  ColumnIndices columns = pool.assign_by_name(options.values, "--values");
  if (columns.empty()) columns = pool.get_unassigned();
  if (columns.empty()) pool.fail("no column remains for the values");

  functions.values = extract_with_missing(table, columns, functions.notes);
  functions.ids = id.empty() ? make_sequential_ids(table.rows()) : extract_ids(table, id[0]);
  functions.labels.keys = get_column_names(table, id);
  if (options.points.empty()) {
    functions.x = parse_header_grid(table, columns, functions.notes);
  } else {
    read_grid_file(options, model_labels, table.source, functions);
  }
}

bool has_number(View<double> values, Index begin_row, Index end_row) {
  for (Index row = begin_row; row < end_row; ++row) {
    for (Index col = 0; col < values.cols; ++col) {
      if (!std::isnan(values(row, col))) return true;
    }
  }
  return false;
}

// The encoder checks this too, but names the function by its index rather than its id.
void require_nonempty_functions(const FunctionData& functions, const std::string& source) {
  const std::vector<Index>& offsets = functions.offsets;
  for (Index index = 0; index < std::ssize(functions.ids); ++index) {
    const Index begin_row = offsets.empty() ? index : offsets[index];
    const Index end_row = offsets.empty() ? index + 1 : offsets[index + 1];
    require(has_number(functions.values.values.real, begin_row, end_row),
            "{}: function {} has no values", source, functions.ids[index]);
  }
}

}  // namespace

FunctionData read_function_table(const std::filesystem::path& path, const FunctionOptions& options,
                                 const SavedEncoder* encoder) {
  const Table table = read_table(path, options.table);
  require(table.rows() > 0, "{}: there are no rows", table.source);
  const bool has_points = !options.points.empty();
  const bool is_npy = table.lines.empty();
  const FunctionLayout layout =
      options.layout.value_or(has_points || is_npy ? FunctionLayout::kRows : FunctionLayout::kLong);
  require(!has_points || layout == FunctionLayout::kRows, "--points needs --layout rows");
  const Labels model_labels = encoder ? encoder->labels : Labels();

  FunctionData functions;
  functions.notes = table.notes;
  if (layout == FunctionLayout::kRows) {
    read_row_layout(table, options, model_labels, functions);
  } else if (layout == FunctionLayout::kColumns) {
    read_column_layout(table, options, model_labels, functions);
  } else {
    const Index model_dim = encoder ? encoder->model.dim() : 1;
    read_long_layout(table,
                     infer_long_columns(table, options, model_labels, model_dim, functions.notes),
                     functions);
  }
  require_nonempty_functions(functions, table.source);
  return functions;
}

}  // namespace spanfit::internal::formats

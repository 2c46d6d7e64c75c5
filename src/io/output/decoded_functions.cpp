// The tables of `spanfit decode`.
#include <map>

#include "core/runtime/check.h"
#include "io/dataset/column_pool.h"
#include "io/dataset/rows.h"
#include "spanfit/describe.h"
#include "spanfit/output.h"

namespace spanfit::internal::formats {
namespace {

std::optional<int> find_derivative_axis(const std::string& name, const Strings& axes) {
  if (name.empty()) return {};
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    if (name == axes[axis] || name == std::to_string(axis + 1)) return axis;
  }
  throw Error(fmt::format("--derivative {}: the coordinates are {}", name, join_strings(axes)));
}

Strings make_output_names(const SavedEncoder& saved, const std::string& suffix) {
  Strings names = saved.labels.values;
  const Index output_count = saved.model.n_outputs;
  for (Index i = std::ssize(names); i < output_count; ++i) {
    names.push_back(output_count == 1 ? "value" : fmt::format("value_{}", i + 1));
  }
  for (std::string& name : names) name += suffix;
  return names;
}

// Rows of an id and a point. Without `has_id_per_point`, the Cartesian product of the two.
SharedValues prepend_ids(const std::vector<double>& ids, View<double> x, bool has_id_per_point) {
  Array<double> rows(has_id_per_point ? x.rows : std::ssize(ids) * x.rows, 1 + x.cols);
  for (Index row = 0; row < rows.rows; ++row) {
    rows(row, 0) = ids[has_id_per_point ? row : row / x.rows];
    for (Index col = 0; col < x.cols; ++col) rows(row, 1 + col) = x(row % x.rows, col);
  }
  return make_shared_values(std::move(rows));
}

/// Runs of consecutive points that have the same id.
struct IdRuns {
  SharedValues coef;           ///< (runs, n_basis)
  std::vector<Index> offsets;  ///< Run i is the points from offsets[i] to offsets[i + 1].
};

IdRuns find_id_runs(const CoefficientData& coefficients, const std::vector<double>& point_ids,
                    const Table& table) {
  std::map<double, Index> row_by_id;
  for (Index row = 0; row < std::ssize(coefficients.ids); ++row) {
    const double id = coefficients.ids[row];
    require(row_by_id.emplace(id, row).second, "the coefficients list {} {} twice",
            coefficients.id_name, id);
  }
  RowIndices coefficient_rows;
  std::vector<Index> offsets;
  for (Index point = 0; point < std::ssize(point_ids); ++point) {
    if (point > 0 && point_ids[point] == point_ids[point - 1]) continue;
    const auto entry = row_by_id.find(point_ids[point]);
    if (entry == row_by_id.end()) {
      throw Error(fmt::format("{}: there are no coefficients for {} {}", table.locate(point),
                              coefficients.id_name, point_ids[point]));
    }
    coefficient_rows.push_back(entry->second);
    offsets.push_back(point);
  }
  offsets.push_back(std::ssize(point_ids));
  return {copy_selected_rows(coefficients.coef.values, coefficient_rows), std::move(offsets)};
}

}  // namespace
}  // namespace spanfit::internal::formats

namespace spanfit {

using namespace internal;
using namespace internal::formats;

ResultTable tabulate_functions(const SavedEncoder& saved, const CoefficientData& coefficients,
                               const PointData& points, const DecodeOptions& options) {
  require(coefficients.coef.values.rows() == std::ssize(coefficients.ids),
          "coef has {} rows, but there are {} ids", coefficients.coef.values.rows(),
          coefficients.ids.size());
  const FunctionEncoder& model = saved.model;
  const View<double> x = points.x.values.real;
  const Strings axes = coordinate_names(saved.labels, model.dim());
  const std::optional<int> axis = find_derivative_axis(options.derivative, axes);
  const ColumnIndices id_columns = find_columns(points.table, coefficients.id_name);
  const bool has_id_per_point = id_columns.size() == 1;
  const std::vector<double> ids =
      has_id_per_point ? extract_ids(points.table, id_columns[0]) : coefficients.ids;
  const IdRuns runs = has_id_per_point ? find_id_runs(coefficients, ids, points.table)
                                       : IdRuns{coefficients.coef, {}};

  ResultTable table;
  table.format = options.format;
  table.values = make_shared_values(
      model.decode(runs.coef.values.real, x, runs.offsets, axis, options.execution));
  if (options.format == OutputFormat::kNpy) return table;
  table.columns = {coefficients.id_name};
  append_strings(axes, table.columns);
  append_strings(make_output_names(saved, axis ? "_d" + axes[*axis] : ""), table.columns);
  table.points = prepend_ids(ids, x, has_id_per_point);
  View<double>& values = table.values.values.real;
  values = {values.data, table.points.values.rows(), model.n_outputs};
  return table;
}

}  // namespace spanfit

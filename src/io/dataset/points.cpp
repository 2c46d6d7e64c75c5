// Reads the inputs with which a saved model is evaluated: points, and an encoder's coefficients.
#include <algorithm>

#include "core/runtime/check.h"
#include "io/dataset/column_inference.h"
#include "spanfit/dataset.h"
#include "spanfit/describe.h"

namespace spanfit::internal::formats {
namespace {

PointData read_point_table(const std::filesystem::path& path, const PointOptions& options) {
  PointData points;
  points.table = read_table(path, options.table);
  points.notes = points.table.notes;
  return points;
}

// Incomplete rows are kept, so that the predictions stay aligned with the rows of the file.
void extract_prediction_points(const ColumnIndices& coords, double time_unit, PointData& points) {
  const Table& table = points.table;
  require(!has_date_column(table, coords) || time_unit != 0,
          "{}: the points are dates, but the model was fitted on numbers", table.source);
  ColumnIndices used_columns = coords;
  for (const std::optional<Index>& column : points.key_columns) {
    if (column) used_columns.push_back(*column);
  }
  if (const RowIndices rows = table.incomplete_rows(used_columns); !rows.empty()) {
    points.notes.push_back(fmt::format("{} row(s) with a missing value get NaN, the first at {}",
                                       rows.size(), table.locate(rows[0])));
  }
  const auto gap = std::adjacent_find(table.lines.begin(), table.lines.end(),
                                      [](Index line, Index next) { return next > line + 1; });
  if (gap != table.lines.end()) {
    points.notes.push_back(fmt::format(
        "blank lines and comments get no row, the first at {}, line {}", table.source, *gap + 1));
  }
  if (table.columns.size() > used_columns.size()) {
    points.notes.push_back(fmt::format("predicting at {}; the other columns are not used",
                                       join_column_labels(table, used_columns)));
  }
  points.x = extract_real(table, coords, {}, time_unit);
}

// Whether an id precedes the coefficients, whose columns are named a1, a2, ...
bool has_id_column(const Table& table, Index basis_size) {
  if (table.columns.size() < 2) return false;
  const bool is_npy = table.lines.empty();
  return table.columns[1].name == "a1" ||
         (std::ssize(table.columns) == basis_size + 1 && !is_npy && table.columns[0].name != "a1");
}

}  // namespace
}  // namespace spanfit::internal::formats

namespace spanfit {

using namespace internal;
using namespace internal::formats;

PointData read_points(const std::filesystem::path& path, const SavedPlaneWaves& saved,
                      const PointOptions& options) {
  PointData points = read_point_table(path, options);
  points.key_columns.resize(saved.labels.keys.size());
  for (std::size_t key = 0; options.match_keys && key < points.key_columns.size(); ++key) {
    points.key_columns[key] = find_key_column(points.table, saved.labels.keys[key]);
  }
  const ColumnIndices coords = infer_point_columns(points.table, options.coords,
                                                   saved.labels.coordinates, saved.model.dim());
  extract_prediction_points(coords, saved.labels.date_unit_seconds, points);
  return points;
}

PointData read_points(const std::filesystem::path& path, const SavedHelmholtz& saved,
                      const PointOptions& options) {
  PointData points = read_point_table(path, options);
  const Index dim = saved.model.dim;
  const ColumnIndices coords =
      infer_point_columns(points.table, options.coords, coordinate_names(saved.labels, dim), dim);
  extract_prediction_points(coords, saved.labels.date_unit_seconds, points);
  return points;
}

PointData read_points(const std::filesystem::path& path, const SavedEncoder& saved,
                      const PointOptions& options) {
  PointData points = read_point_table(path, options);
  const ColumnIndices coords = infer_point_columns(points.table, options.coords,
                                                   saved.labels.coordinates, saved.model.dim());
  points.x = extract_finite(points.table, coords, "a coordinate");
  return points;
}

CoefficientData read_coefficients(const std::filesystem::path& path, const SavedEncoder& encoder) {
  const Table table = read_table(path);
  const Index basis_size = encoder.model.n_basis();
  const bool has_id = has_id_column(table, basis_size);
  ColumnIndices columns = list_all_columns(table);
  if (has_id) columns.erase(columns.begin());
  require(std::ssize(columns) == basis_size,
          "{}: each row has {} coefficient(s), but the model has {}", table.source, columns.size(),
          basis_size);
  const bool has_id_name = has_id && !table.columns[0].name.empty();
  return {extract_finite(table, columns, "a coefficient"),
          has_id ? extract_ids(table, 0) : make_sequential_ids(table.rows()),
          has_id_name ? table.columns[0].name : get_id_name(encoder.labels)};
}

}  // namespace spanfit

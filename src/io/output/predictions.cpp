// The tables of `spanfit predict`.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/runtime/check.h"
#include "io/dataset/rows.h"
#include "spanfit/describe.h"
#include "spanfit/output.h"

namespace spanfit::internal::formats {
namespace {

constexpr double kMissingValue = std::numeric_limits<double>::quiet_NaN();

// Calls `evaluate` on the rows of x that contain no NaN, and fills the others with `missing`.
template <class T, class Evaluate>
Array<T> evaluate_complete_rows(View<double> x, T missing, Evaluate evaluate) {
  const RowIndices rows = find_complete_rows(x);
  const bool is_complete = std::ssize(rows) == x.rows;
  const SharedValues points = is_complete ? SharedValues{x, {}} : copy_selected_rows(x, rows);
  Array<T> values = evaluate(points.values.real);
  if (is_complete) return values;
  Array<T> padded(x.rows, values.cols);
  std::fill(padded.data.begin(), padded.data.end(), missing);
  for (Index row = 0; row < values.rows; ++row) {
    std::copy_n(&values(row), values.cols, &padded(rows[row]));
  }
  return padded;
}

void append_numbers(const double* first, Index count, Array<double>& array) {
  array.data.insert(array.data.end(), first, first + count);
}

// Appends the names for one column of y: its value, its standard error and its gradient.
void append_quantity_names(const PredictionOptions& options, const Strings& axes, bool is_real,
                           const std::string& suffix, Strings& names) {
  const auto append_parts = [&](const std::string& ending) {
    names.push_back((is_real ? "value" : "re") + ending);
    if (!is_real) names.push_back("im" + ending);
  };
  append_parts(suffix);
  if (options.standard_errors) append_parts(suffix + "_stderr");
  if (!options.gradient) return;
  for (const std::string& axis : axes) append_parts(fmt::format("{}_d{}", suffix, axis));
}

// Each row holds the quantities of `append_quantity_names`, for each column of y in turn.
Array<double> compute_quantities(const PlaneWaveModel& model, View<double> x,
                                 const PredictionOptions& options) {
  const Index part_count = model.is_real ? 1 : 2;
  Array<double> field(x.rows, model.n_columns() * part_count);
  model.predict_into(x, field.data.data(), options.execution);
  if (!options.standard_errors && !options.gradient) return field;

  const Array<Complex> errors =
      options.standard_errors ? model.predict_stderr(x, options.execution) : Array<Complex>();
  const Array<Complex> gradient =
      options.gradient ? model.gradient(x, options.execution) : Array<Complex>();
  Array<double> quantities(x.rows, field.cols + part_count * (errors.cols + gradient.cols));
  const Index axis_count = options.gradient ? x.cols : 0;
  double* output = quantities.data.data();
  const auto append_complex = [&](Complex value) {
    *output++ = value.real();
    if (!model.is_real) *output++ = value.imag();
  };
  for (Index row = 0; row < x.rows; ++row) {
    for (Index col = 0; col < model.n_columns(); ++col) {
      output = std::copy_n(&field(row, col * part_count), part_count, output);
      if (options.standard_errors) append_complex(errors(row, col));
      for (Index axis = 0; axis < axis_count; ++axis) {
        append_complex(gradient(row, col * axis_count + axis));
      }
    }
  }
  return quantities;
}

Array<double> evaluate_quantities(const PlaneWaveModel& model, View<double> x,
                                  const PredictionOptions& options) {
  return evaluate_complete_rows(x, kMissingValue, [&](View<double> points) {
    return compute_quantities(model, points, options);
  });
}

void fill_array(const SavedPlaneWaves& saved, View<double> x, const PredictionOptions& options,
                ResultTable& table) {
  table.values = make_shared_values(evaluate_quantities(saved.model, x, options));
  table.values.column_axis = saved.labels.column_axis;
  if (saved.model.is_real) return;
  const auto* numbers = reinterpret_cast<const Complex*>(table.values.values.real.data);
  table.values.values = View<Complex>(numbers, x.rows, saved.model.n_columns());
}

void fill_wide_table(const SavedPlaneWaves& saved, const PointData& points,
                     const PredictionOptions& options, ResultTable& table) {
  const PlaneWaveModel& model = saved.model;
  const Strings axes = coordinate_names(saved.labels, model.dim());
  table.columns = axes;
  for (Index col = 0; col < model.n_columns(); ++col) {
    append_quantity_names(options, axes, model.is_real, column_suffix(saved, col), table.columns);
  }
  table.points = points.x;
  table.values = make_shared_values(evaluate_quantities(model, points.x.values.real, options));
}

struct UniquePointValues {
  Array<double> values;  ///< A row for each unique point, and a last row of NaN.
  RowIndices inverse;    ///< For each point, its row in `values`.
};

// A long table repeats each point for every key, so the model is evaluated once per unique point.
UniquePointValues evaluate_unique_points(const PlaneWaveModel& model, View<double> x,
                                         const PredictionOptions& options) {
  const RowIndices rows = find_complete_rows(x);
  const UniqueRows unique = find_unique_rows(copy_selected_rows(x, rows).values.real);
  UniquePointValues result{compute_quantities(model, unique.values, options),
                           RowIndices(x.rows, unique.values.rows)};
  for (Index i = 0; i < std::ssize(rows); ++i) result.inverse[rows[i]] = unique.inverse[i];
  Array<double>& values = result.values;
  values.data.resize(++values.rows * values.cols, kMissingValue);
  return result;
}

// Fills `keys` from this row, with NaN for an absent column. Returns false if a cell is missing.
bool read_row_keys(const PointData& points, Index row, std::vector<double>& keys) {
  bool is_complete = true;
  for (std::size_t key = 0; key < keys.size(); ++key) {
    const std::optional<Index>& column = points.key_columns[key];
    keys[key] = column ? points.table.cells.values.real(row, *column) : kMissingValue;
    is_complete = is_complete && !(column && std::isnan(keys[key]));
  }
  return is_complete;
}

// NaN in `keys` matches any value.
bool matches_keys(const std::vector<double>& keys, const double* model_keys) {
  return std::equal(keys.begin(), keys.end(), model_keys, [](double key, double model_key) {
    return std::isnan(key) || key == model_key;
  });
}

// Each point yields a row for each column of the model that matches the point's own keys.
void fill_long_table(const SavedPlaneWaves& saved, const PointData& points,
                     const PredictionOptions& options, ResultTable& table) {
  const Array<double>& model_keys = saved.labels.key_values;
  require(model_keys.rows == saved.model.n_columns() &&
              model_keys.cols == std::ssize(saved.labels.keys),
          "the model is inconsistent: labels.key_values has a wrong shape");
  require(points.key_columns.size() == saved.labels.keys.size(),
          "the points were read for a model with other keys");
  const View<double> x = points.x.values.real;
  const UniquePointValues wide = evaluate_unique_points(saved.model, x, options);
  Array<double> long_points(0, model_keys.cols + x.cols);
  Array<double> long_values(0, wide.values.cols / model_keys.rows);
  std::vector<double> keys(model_keys.cols);
  for (Index row = 0; row < x.rows; ++row) {
    const auto append_row = [&](const double* key_values, const double* quantities) {
      append_numbers(key_values, model_keys.cols, long_points);
      for (Index axis = 0; axis < x.cols; ++axis) long_points.data.push_back(x(row, axis));
      append_numbers(quantities, long_values.cols, long_values);
      long_values.rows = ++long_points.rows;
    };
    if (!read_row_keys(points, row, keys)) {
      append_row(keys.data(), &wide.values(wide.values.rows - 1));
      continue;
    }
    const Index previous_row_count = long_points.rows;
    for (Index col = 0; col < model_keys.rows; ++col) {
      if (!matches_keys(keys, &model_keys(col))) continue;
      append_row(&model_keys(col), &wide.values(wide.inverse[row], col * long_values.cols));
    }
    if (long_points.rows == previous_row_count) {
      throw Error(
          fmt::format("{}: the model was not fitted at this {}; remove that column to predict at "
                      "every fitted value",
                      points.table.locate(row), join_strings(saved.labels.keys, " and ")));
    }
  }
  const Strings axes = coordinate_names(saved.labels, saved.model.dim());
  table.columns = saved.labels.keys;
  append_strings(axes, table.columns);
  append_quantity_names(options, axes, saved.model.is_real, "", table.columns);
  table.points = make_shared_values(std::move(long_points));
  table.values = make_shared_values(std::move(long_values));
}

ResultTable make_empty_table(const PredictionOptions& options) {
  require(options.format != OutputFormat::kNpy || !(options.standard_errors || options.gradient),
          "a .npy file holds only the values; write --stderr and --gradient as CSV or JSON");
  ResultTable table;
  table.format = options.format;
  return table;
}

void add_solution_notes(const HelmholtzSolution& solution, View<double> x,
                        const Array<Complex>& field, Strings& notes) {
  Index outside_count = 0;
  for (const Index row : find_complete_rows(x)) outside_count += std::isnan(field(row).real());
  if (outside_count > 0) {
    notes.push_back(
        fmt::format("{} of {} points are outside the domain, and get NaN", outside_count, x.rows));
  }
  if (!solution.summary.converged) notes.push_back(describe_status(solution.summary));
}

// Each row holds the field and then its gradient. The imaginary parts are dropped if `is_real`.
Array<double> interleave_parts(const Array<Complex>& field, const Array<Complex>& gradient,
                               bool is_real) {
  const Index part_count = is_real ? 1 : 2;
  Array<double> values(field.rows, part_count * (1 + gradient.cols));
  for (Index row = 0; row < field.rows; ++row) {
    for (Index col = 0; col <= gradient.cols; ++col) {
      const Complex value = col == 0 ? field(row) : gradient(row, col - 1);
      values(row, part_count * col) = value.real();
      if (!is_real) values(row, part_count * col + 1) = value.imag();
    }
  }
  return values;
}

}  // namespace
}  // namespace spanfit::internal::formats

namespace spanfit {

using namespace internal;
using namespace internal::formats;

ResultTable tabulate_predictions(const SavedPlaneWaves& saved, const PointData& points,
                                 const PredictionOptions& options) {
  ResultTable table = make_empty_table(options);
  if (options.format == OutputFormat::kNpy) {
    fill_array(saved, points.x.values.real, options, table);
  } else if (saved.labels.keys.empty()) {
    fill_wide_table(saved, points, options, table);
  } else {
    fill_long_table(saved, points, options, table);
  }
  return table;
}

ResultTable tabulate_predictions(const SavedHelmholtz& saved, const PointData& points,
                                 const PredictionOptions& options) {
  require(!options.standard_errors,
          "a solved field has no standard errors; its summary has an estimated error");
  ResultTable table = make_empty_table(options);
  const HelmholtzSolution& solution = saved.model;
  const View<double> x = points.x.values.real;
  const auto evaluate = [&](auto method) {
    return evaluate_complete_rows(x, Complex(kMissingValue, kMissingValue), [&](View<double> rows) {
      return (solution.*method)(rows, options.execution);
    });
  };
  Array<Complex> field = evaluate(&HelmholtzSolution::predict);
  add_solution_notes(solution, x, field, table.notes);
  if (options.format == OutputFormat::kNpy) {
    table.values = make_shared_values(std::move(field));
    table.values.column_axis = false;
    if (solution.is_real) table.values.values.imag = {};
    return table;
  }
  const Array<Complex> gradient =
      options.gradient ? evaluate(&HelmholtzSolution::gradient) : Array<Complex>();
  const Strings axes = coordinate_names(saved.labels, solution.dim);
  table.columns = axes;
  append_quantity_names(options, axes, solution.is_real, "", table.columns);
  table.points = points.x;
  table.values = make_shared_values(interleave_parts(field, gradient, solution.is_real));
  return table;
}

}  // namespace spanfit

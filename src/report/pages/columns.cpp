#include "report/pages/columns.h"

#include <fmt/core.h>

#include "core/linalg/validate.h"

namespace spanfit::internal::drawing {

Numbers copy_column(View<double> values, Index column) {
  Numbers numbers(values.rows);
  for (Index i = 0; i < values.rows; ++i) numbers[i] = values(i, column);
  return numbers;
}

Numbers copy_column_part(const Values& values, Index column, bool imaginary) {
  if (imaginary && !values.is_complex()) return Numbers(values.rows());
  return copy_column(imaginary ? values.imag : values.real, column);
}

std::string get_value_name(const Labels& labels, Index column, Index columns) {
  if (labels.key_values.rows == columns && labels.key_values.cols == std::ssize(labels.keys)) {
    std::string name;
    for (Index key = 0; key < labels.key_values.cols; ++key) {
      name += fmt::format("{}{} = {:.6g}", key == 0 ? "" : ", ", labels.keys[key],
                          labels.key_values(column, key));
    }
    if (!name.empty()) return name;
  }
  if (column < std::ssize(labels.values)) return labels.values[column];
  return columns == 1 ? "value" : fmt::format("column {}", column + 1);
}

void validate_samples(const ReportSamples& samples, Index dim, Index columns, bool is_real) {
  const auto& [x, y] = samples;
  require(x.rows == y.rows(), "x has {} rows, but y has {}", x.rows, y.rows());
  if (x.rows == 0) return;
  require(x.cols == dim, "x has {} coordinates for each point, but the model has {}", x.cols, dim);
  require(y.cols() == columns, "y has {} columns, but the model has {}", y.cols(), columns);
  require(!is_real || !y.is_complex(), "y is complex, but the model is real");
  require_finite(x, "x");
}

}  // namespace spanfit::internal::drawing

#include "waves/data/matrix_helpers.h"

#include <algorithm>

#include "core/runtime/check.h"

namespace spanfit::internal {

Index count_values_above(const Vector& values, double threshold) {
  return std::count_if(values.data(), values.data() + values.size(),
                       [&](double value) { return value > threshold; });
}

ComplexMatrix compute_adjoint(const ComplexMatrix& matrix) { return matrix.adjoint(); }

ComplexMatrix select_matrix_rows(const ComplexMatrix& matrix, std::span<const Index> indices) {
  ComplexMatrix selected(std::ssize(indices), matrix.cols());
  for (Index c = 0; c < matrix.cols(); ++c) {
    for (Index i = 0; i < selected.rows(); ++i) selected(i, c) = matrix(indices[i], c);
  }
  return selected;
}

Matrix scale_matrix_rows(const Vector& factors, Matrix matrix) {
  SPANFIT_ASSERT(factors.size() == matrix.rows());
  for (Index c = 0; c < matrix.cols(); ++c) {
    for (Index i = 0; i < matrix.rows(); ++i) matrix(i, c) *= factors(i);
  }
  return matrix;
}

Matrix scale_matrix_columns(Matrix matrix, const Vector& factors) {
  SPANFIT_ASSERT(factors.size() == matrix.cols());
  for (Index c = 0; c < matrix.cols(); ++c) {
    const double factor = factors(c);
    for (Index i = 0; i < matrix.rows(); ++i) matrix(i, c) *= factor;
  }
  return matrix;
}

void add_scaled_row(Complex factor, const ComplexMatrix& source, Index source_row,
                    ComplexMatrix& target, Index target_row) {
  SPANFIT_ASSERT(source.cols() == target.cols());
  for (Index c = 0; c < source.cols(); ++c) target(target_row, c) += factor * source(source_row, c);
}

std::pair<double, double> compute_row_energies(const ComplexMatrix& matrix, Index row) {
  double real = 0.0;
  double imag = 0.0;
  for (Index c = 0; c < matrix.cols(); ++c) {
    real += square(matrix(row, c).real());
    imag += square(matrix(row, c).imag());
  }
  return {real, imag};
}

Complex compute_row_product(const ComplexMatrix& matrix, Index a, Index b) {
  Complex sum = 0.0;
  for (Index c = 0; c < matrix.cols(); ++c) sum += std::conj(matrix(a, c)) * matrix(b, c);
  return sum;
}

}  // namespace spanfit::internal

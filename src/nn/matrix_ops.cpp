#include "nn/matrix_ops.h"

#include <algorithm>

#include "core/runtime/check.h"

namespace spanfit::internal {

Matrix copy_to_matrix(View<double> view) {
  Matrix matrix(view.rows, view.cols);
  for (Index j = 0; j < view.cols; ++j) {
    for (Index i = 0; i < view.rows; ++i) matrix(i, j) = view(i, j);
  }
  return matrix;
}

Matrix transpose_matrix(const Matrix& matrix) {
  return copy_to_matrix({matrix.data(), matrix.cols(), matrix.rows()});
}

Matrix make_identity(Index size) {
  Matrix identity = Matrix::Zero(size, size);
  for (Index i = 0; i < size; ++i) identity(i, i) = 1.0;
  return identity;
}

Matrix extract_rows(const Matrix& matrix, const std::vector<Index>& rows) {
  Matrix result(std::ssize(rows), matrix.cols());
  for (Index j = 0; j < result.cols(); ++j) {
    for (Index i = 0; i < result.rows(); ++i) result(i, j) = matrix(rows[i], j);
  }
  return result;
}

Matrix extract_columns(const Matrix& matrix, const std::vector<Index>& columns) {
  Matrix result(matrix.rows(), std::ssize(columns));
  for (Index j = 0; j < result.cols(); ++j) result.col(j) = matrix.col(columns[j]);
  return result;
}

Matrix concatenate_columns(const Matrix& left, const Matrix& right) {
  SPANFIT_ASSERT(left.rows() == right.rows());
  Matrix result(left.rows(), left.cols() + right.cols());
  std::copy_n(right.data(), right.size(), std::copy_n(left.data(), left.size(), result.data()));
  return result;
}

Matrix multiply_rows(Matrix matrix, const Vector& factors) {
  SPANFIT_ASSERT(factors.size() == matrix.rows());
  for (Index j = 0; j < matrix.cols(); ++j) matrix.col(j).array() *= factors.array();
  return matrix;
}

Matrix multiply_columns(Matrix matrix, const Vector& factors) {
  SPANFIT_ASSERT(factors.size() == matrix.cols());
  for (Index j = 0; j < matrix.cols(); ++j) matrix.col(j) *= factors(j);
  return matrix;
}

Matrix shift_columns(Matrix matrix, const Vector& offsets) {
  SPANFIT_ASSERT(offsets.size() == matrix.cols());
  for (Index j = 0; j < matrix.cols(); ++j) matrix.col(j).array() += offsets(j);
  return matrix;
}

Vector sum_columns(const Matrix& matrix) {
  Vector sums(matrix.cols());
  for (Index j = 0; j < matrix.cols(); ++j) sums(j) = matrix.col(j).sum();
  return sums;
}

Vector compute_squared_row_norms(const Matrix& matrix) {
  Vector norms = Vector::Zero(matrix.rows());
  for (Index j = 0; j < matrix.cols(); ++j) {
    for (Index i = 0; i < matrix.rows(); ++i) norms(i) += square(matrix(i, j));
  }
  return norms;
}

Index count_above(const Vector& values, double threshold) {
  return std::count_if(values.data(), values.data() + values.size(),
                       [threshold](double value) { return value > threshold; });
}

}  // namespace spanfit::internal

// Dense operations that the solver shares, so that each Eigen expression is compiled only once.
#pragma once

#include <algorithm>
#include <vector>

#include "core/linalg/types.h"
#include "core/runtime/check.h"

namespace spanfit::internal {

/// The 2-norm, without overflow or underflow of the squares.
double compute_stable_norm(const Complex* values, Index count);
double compute_stable_norm(const ComplexVector& values);

/// The same, of the `count` entries from index `first`.
double compute_segment_norm(const ComplexVector& values, Index first, Index count);

/// |values(i)|² / ‖values‖² for each entry, or zeros if the norm is zero.
Vector compute_energy_fractions(const ComplexVector& values);

/// The 2-norm of each row.
Vector compute_row_norms(const Matrix& matrix);
Vector compute_row_norms(const ComplexMatrix& matrix);

ComplexVector to_complex_vector(const std::vector<Complex>& values);

/// The rows of a matrix, or the entries of a vector, with the given indices.
template <class Dense>
Dense gather_rows(const Dense& source, const std::vector<Index>& indices) {
  Dense result;
  result.resize(std::ssize(indices), source.cols());
  for (Index col = 0; col < source.cols(); ++col) {
    for (Index i = 0; i < result.rows(); ++i) result(i, col) = source(indices[i], col);
  }
  return result;
}

/// Appends `rows` to a matrix or vector that is empty, or has the same number of columns.
template <class Dense>
void append_dense_rows(Dense& target, const Dense& rows) {
  SPANFIT_ASSERT(target.rows() == 0 || rows.rows() == 0 || target.cols() == rows.cols());
  if (rows.rows() == 0 && target.rows() > 0) return;
  Dense result;
  result.resize(target.rows() + rows.rows(), rows.cols());
  for (Index col = 0; col < result.cols(); ++col) {
    auto* next = result.data() + col * result.rows();
    next = std::copy_n(target.data() + col * target.rows(), target.rows(), next);
    std::copy_n(rows.data() + col * rows.rows(), rows.rows(), next);
  }
  target = std::move(result);
}

}  // namespace spanfit::internal

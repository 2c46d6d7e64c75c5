// Row and column operations on dense matrices. They are compiled once here, since every distinct
// Eigen expression adds to the build time.
#pragma once

#include <vector>

#include "core/linalg/types.h"

namespace spanfit::internal {

Matrix copy_to_matrix(View<double> view);
Matrix transpose_matrix(const Matrix& matrix);
Matrix make_identity(Index size);

Matrix extract_rows(const Matrix& matrix, const std::vector<Index>& rows);
Matrix extract_columns(const Matrix& matrix, const std::vector<Index>& columns);
/// [left right]. Either may have no columns.
Matrix concatenate_columns(const Matrix& left, const Matrix& right);

/// diag(factors) · matrix
Matrix multiply_rows(Matrix matrix, const Vector& factors);
/// matrix · diag(factors)
Matrix multiply_columns(Matrix matrix, const Vector& factors);
/// Adds `offsets(j)` to every entry of column j.
Matrix shift_columns(Matrix matrix, const Vector& offsets);

Vector sum_columns(const Matrix& matrix);
Vector compute_squared_row_norms(const Matrix& matrix);
/// The number of entries above `threshold`.
Index count_above(const Vector& values, double threshold);

}  // namespace spanfit::internal

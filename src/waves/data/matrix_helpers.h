// Matrix operations outside the inner loops. They are compiled once, because each distinct Eigen
// expression type adds to the build time.
#pragma once

#include <span>

#include "core/linalg/types.h"

namespace spanfit::internal {

/// The number of values greater than `threshold`.
Index count_values_above(const Vector& values, double threshold);

/// The conjugate transpose, stored, so that BLAS products with it need no conjugation flag.
ComplexMatrix compute_adjoint(const ComplexMatrix& matrix);

ComplexMatrix select_matrix_rows(const ComplexMatrix& matrix, std::span<const Index> indices);

/// diag(factors) · matrix
Matrix scale_matrix_rows(const Vector& factors, Matrix matrix);

/// matrix · diag(factors)
Matrix scale_matrix_columns(Matrix matrix, const Vector& factors);

/// Row `source_row` of `source` times `factor` is added to row `target_row` of `target`.
void add_scaled_row(Complex factor, const ComplexMatrix& source, Index source_row,
                    ComplexMatrix& target, Index target_row);

/// The squared norms of the real and of the imaginary part of a row.
std::pair<double, double> compute_row_energies(const ComplexMatrix& matrix, Index row);

/// Σ conj(matrix(a, c)) · matrix(b, c) over the columns c.
Complex compute_row_product(const ComplexMatrix& matrix, Index a, Index b);

}  // namespace spanfit::internal

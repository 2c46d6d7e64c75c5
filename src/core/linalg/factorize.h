// Dense factorisations and triangular solves. With product.h, this is the only interface to BLAS
// and LAPACK. Scalars are double or Complex.
#pragma once

#include "core/linalg/types.h"

namespace spanfit::internal {

/// Overwrites a Hermitian matrix (its upper triangle is read) with R, where R*R equals it.
/// Returns false if it is not positive definite.
template <class Scalar>
bool factorize_cholesky(MatrixOf<Scalar>& matrix);

/// Overwrites the first `count` columns with their QR factor R, and the others with Q* times them.
template <class Scalar>
void triangularize(MatrixOf<Scalar>& matrix, Index count);

/// Replaces an upper triangle by the QR factor R of itself stacked on the rows of `matrix`.
template <class Scalar>
void update_qr(MatrixOf<Scalar>& triangle, MatrixOf<Scalar> matrix);

/// |R(i, i)| of a QR factorisation with column pivoting, in descending order.
Vector compute_qr_pivots(ComplexMatrix matrix);

/// Adds weight · A*A to the upper triangle of `sum`.
template <class Scalar>
void add_gram(MatrixOf<Scalar>& sum, const MatrixOf<Scalar>& matrix, double weight);

/// R⁻¹ B, R⁻* B and B R⁻¹, for an upper triangle R.
template <class Scalar>
MatrixOf<Scalar> solve_upper(const MatrixOf<Scalar>& triangle, MatrixOf<Scalar> right);
template <class Scalar>
MatrixOf<Scalar> solve_upper_adjoint(const MatrixOf<Scalar>& triangle, MatrixOf<Scalar> right);
template <class Scalar>
MatrixOf<Scalar> solve_upper_from_right(const MatrixOf<Scalar>& triangle, MatrixOf<Scalar> left);

/// The X that minimises ‖AX − B‖, for A of full column rank.
template <class Scalar>
MatrixOf<Scalar> solve_least_squares(const MatrixOf<Scalar>& matrix, const MatrixOf<Scalar>& right);

/// Eigenvalues or singular values in descending order, each with its column of `vectors`.
template <class Scalar>
struct Decomposition {
  Vector values;
  MatrixOf<Scalar> vectors;
};

template <class Scalar>
Decomposition<Scalar> decompose_hermitian(MatrixOf<Scalar> matrix, bool with_vectors = true);

template <class Scalar>
Decomposition<Scalar> compute_left_singular_vectors(MatrixOf<Scalar> matrix);

/// Right eigenvectors of any square matrix.
ComplexMatrix compute_eigenvectors(ComplexMatrix matrix);

}  // namespace spanfit::internal

// The Gram matrix G = B*WB shows which functions are redundant.
#pragma once

#include "core/linalg/factorize.h"

namespace spanfit::internal {

/// The Gram matrix of the functions scaled to unit norm. A zero function stays zero.
ComplexMatrix normalize_gram(const ComplexMatrix& gram);

/// Eigenvalues of a Gram matrix, largest first, with round-off below zero removed.
Vector compute_gram_eigenvalues(const ComplexMatrix& gram);

/// If an eigenvalue of the normalised Gram matrix is below tolerance · λ_max, returns the squared
/// magnitudes of its eigenvector: the weight of each function in the near-null combination.
/// Otherwise returns an empty vector.
Vector find_redundant_combination(const ComplexMatrix& normalized_gram, double tolerance);

}  // namespace spanfit::internal

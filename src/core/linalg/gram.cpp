#include "core/linalg/gram.h"

namespace spanfit::internal {

ComplexMatrix normalize_gram(const ComplexMatrix& gram) {
  const Vector scale = gram.diagonal().real().unaryExpr(
      [](double energy) { return energy > 0.0 ? 1.0 / std::sqrt(energy) : 0.0; });
  return scale.asDiagonal() * gram * scale.asDiagonal();
}

Vector compute_gram_eigenvalues(const ComplexMatrix& gram) {
  return decompose_hermitian(gram, false).values.cwiseMax(0.0);
}

Vector find_redundant_combination(const ComplexMatrix& normalized_gram, double tolerance) {
  const Index n = normalized_gram.rows();
  // λ_max ≤ n, so if G − tolerance · n · I is positive definite, no eigenvalues are needed.
  ComplexMatrix shifted = normalized_gram;
  shifted.diagonal().array() -= tolerance * static_cast<double>(n);
  if (factorize_cholesky(shifted)) return {};
  const Decomposition<Complex> decomposition = decompose_hermitian(normalized_gram);
  if (decomposition.values(n - 1) >= tolerance * decomposition.values(0)) return {};
  return decomposition.vectors.col(n - 1).cwiseAbs2();
}

}  // namespace spanfit::internal

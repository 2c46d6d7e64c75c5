#include "core/varpro/uncertainty.h"

#include "core/linalg/factorize.h"

namespace spanfit::internal {

Matrix compute_covariance_root(const Matrix& hessian) {
  const Index n = hessian.rows();
  // The information is H / 2. Shift its diagonal by as little as makes it positive definite.
  for (double shift = kEpsilon; shift < 1.0; shift *= 100.0) {
    Matrix factor = 0.5 * hessian;
    factor.diagonal() = (factor.diagonal() * (1.0 + shift)).cwiseMax(1e-200);
    if (factorize_cholesky(factor)) return solve_upper<double>(factor, Matrix::Identity(n, n));
  }
  return 1e100 * Matrix::Identity(n, n);
}

ComplexMatrix compute_coef_root(const Projection<Complex>& projection) {
  const Index m = projection.factor.rows();
  return solve_upper<Complex>(projection.factor, ComplexMatrix::Identity(m, m));
}

ComplexMatrix compute_coef_sensitivity(const ComplexMatrix& coupling, const ComplexVector& coef,
                                       std::span<const DerivativeTerm> terms, Index parameters) {
  ComplexMatrix sensitivity = ComplexMatrix::Zero(coef.size(), parameters);
  for (const DerivativeTerm& term : terms) {
    sensitivity.col(term.parameter) -= term.factor * coef(term.basis) * coupling.col(term.column);
  }
  return sensitivity;
}

}  // namespace spanfit::internal

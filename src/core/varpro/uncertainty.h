// Covariances at an optimum, to first order in the noise.
//
// Noise perturbs the coefficients both directly and through θ. The two contributions are
// independent, because the Gauss-Newton Hessian holds only the derivatives' components orthogonal
// to the basis.
#pragma once

#include "core/varpro/projection.h"

namespace spanfit::internal {

/// A matrix L with Cov(θ) = σ² L Lᵀ, where σ² is the variance of each real part of a weighted row.
/// A parameter that the data do not determine gets a huge error, not an infinite one.
Matrix compute_covariance_root(const Matrix& hessian);

/// R⁻¹, so that at fixed θ the coefficients are R⁻¹ times white noise like that of the rows.
ComplexMatrix compute_coef_root(const Projection<Complex>& projection);

/// ∂c/∂θ for one column of y: (basis functions, parameters).
ComplexMatrix compute_coef_sensitivity(const ComplexMatrix& coupling, const ComplexVector& coef,
                                       std::span<const DerivativeTerm> terms, Index parameters);

}  // namespace spanfit::internal

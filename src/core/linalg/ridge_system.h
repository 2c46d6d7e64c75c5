// Small ridge regressions, solved through their normal equations.
#pragma once

#include "core/linalg/types.h"

namespace spanfit::internal {

/// The Cholesky factorisation of G + diag(ridge), for a symmetric G whose upper triangle is read.
///
/// If that matrix is not finite and positive definite, `is_factorized()` is false and the factor
/// and every solution are NaN. Nothing is thrown, so a minimiser rejects the point by its cost.
class RidgeSystem {
 public:
  RidgeSystem(Matrix gram, double ridge);
  RidgeSystem(Matrix gram, const Vector& ridge);

  bool is_factorized() const { return is_factorized_; }
  /// The upper triangle R with RᵀR = G + diag(ridge).
  const Matrix& get_factor() const { return factor_; }
  /// (G + diag(ridge))⁻¹ · right_hand_side
  Matrix solve(Matrix right_hand_side) const;
  /// scale · R⁻¹
  Matrix invert_factor(double scale = 1.0) const;

 private:
  void factorize();

  Matrix factor_;
  bool is_factorized_ = false;
};

/// The upper triangle of AᵀA, with zeros below it, in half the work of the full product.
Matrix compute_upper_gram(const Matrix& design);

}  // namespace spanfit::internal

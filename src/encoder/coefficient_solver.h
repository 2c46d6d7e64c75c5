// The normal equations of one function's coefficients. They are solved along the principal axes,
// where the Gram matrix of evenly spread samples is nearly a multiple of the identity.
#pragma once

#include "encoder/principal_axes.h"

namespace spanfit::internal {

class CoefficientSolver {
 public:
  /// With no `ridge`, samples that determine the coefficients poorly get the family's prior.
  CoefficientSolver(const FunctionEncoder& encoder, std::optional<double> ridge);

  /// (n_basis, axes): maps a solution to the encoder's coefficients.
  const Matrix& get_axes() const { return axes_.combinations; }

  /// For `point_count` points whose weights sum to `total_weight`.
  Matrix solve(const Matrix& gram, Matrix right_hand_side, double total_weight,
               double point_count) const;

 private:
  /// The noise variance over the prior variance of each axis.
  Vector compute_prior_ridge(double total_weight, double point_count) const;

  const FunctionEncoder& encoder_;
  PrincipalAxes axes_;
  Matrix penalty_;  ///< The caller's ridge along the axes, or empty.
};

}  // namespace spanfit::internal

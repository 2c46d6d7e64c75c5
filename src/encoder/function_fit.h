// The ridge regression of one function's samples on the basis.
#pragma once

#include "core/linalg/ridge_system.h"

namespace spanfit::internal {

/// If the basis has overflowed, all results are NaN.
struct FunctionFit {
  RidgeSystem system;
  Vector coef;  ///< With a mean function, the last is 1.
  Vector residual;

  /// `functions` is (functions, samples), and its last row is the mean if `has_mean`. Both it and
  /// `values` are already weighted.
  FunctionFit(const Eigen::Ref<const Matrix>& functions, Vector values, bool has_mean,
              double ridge);
};

}  // namespace spanfit::internal

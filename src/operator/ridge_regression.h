// Ridge regression, with the ridge chosen by leave-one-out cross-validation.
#pragma once

#include <optional>

#include "operator/coefficient_pairs.h"

namespace spanfit::internal {

/// outputs ≈ inputs · weights + intercept
struct RidgeRegression {
  Matrix weights;
  Vector intercept;
  double ridge = 0.0;
  Vector leave_one_out_errors;  ///< Squared, for each row.

  Matrix predict(const Matrix& inputs) const { return shift_columns(inputs * weights, intercept); }
};

RidgeRegression fit_ridge_regression(const CoefficientPairs& pairs, bool has_intercept,
                                     std::optional<double> ridge = {});

/// Has an intercept only if that is a significant improvement, so a linear operator stays linear.
RidgeRegression fit_linear_map(const CoefficientPairs& pairs, std::optional<double> ridge);

}  // namespace spanfit::internal

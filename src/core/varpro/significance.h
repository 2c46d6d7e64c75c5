// The F test for a reduction of the cost.
#pragma once

#include "spanfit/array.h"

namespace spanfit::internal {

/// −log of the probability that `added_count` further real coefficients, fitted to Gaussian noise,
/// reduce the cost by at least `reduction` and leave `cost`, with `residual_dof` degrees of
/// freedom. An odd `added_count` is rounded up. The logarithm keeps the result finite for any
/// reduction.
double compute_neg_log_p_value(double reduction, double cost, Index added_count,
                               double residual_dof);

/// The inverse: the ratio reduction / cost at which −log p equals `neg_log_p`.
double compute_critical_reduction(double neg_log_p, Index added_count, double residual_dof);

}  // namespace spanfit::internal

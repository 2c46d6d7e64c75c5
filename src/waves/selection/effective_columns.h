// The effective number of columns. They are independent evidence only if their residuals are. A
// model error, such as a curved wavefront or a sensor gain, is correlated across snapshots and
// frequencies.
#pragma once

#include "waves/data/problem.h"
#include "waves/objective/fit.h"

namespace spanfit::internal {

/// The effective number of columns over their number: 1 unless their residuals are significantly
/// more correlated than noise.
double estimate_independent_fraction(const Problem& problem, const Fit& fit);

}  // namespace spanfit::internal

// The search problem for the rows of a differential equation.
#pragma once

#include "waves/data/problem.h"
#include "waves/equation_rows.h"

namespace spanfit::internal {

struct EquationProblem {
  Problem problem;
  double factor_scale;  ///< The problem's factors are those of the rows divided by this.
};

/// Refers to `rows`. `options` must have one wavenumber or a band. The search stops at a relative
/// residual of `tolerance`.
EquationProblem make_equation_problem(const OperatorRows& rows, bool is_real, double tolerance,
                                      PlaneWaveOptions options);

}  // namespace spanfit::internal

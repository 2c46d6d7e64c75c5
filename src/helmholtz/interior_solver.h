// Chooses the method for a problem with a source, a varying coefficient, a general operator or
// samples. No single plane wave satisfies such an equation, so its interior residual is fitted too.
#pragma once

#include "helmholtz/problem/validated_problem.h"

namespace spanfit::internal {

HelmholtzSolution solve_with_interior_rows(const ValidatedProblem& problem);

}  // namespace spanfit::internal

// The hp-adaptive Trefftz solver, for a constant wavenumber in each material. Every basis function
// satisfies the equation, so only the residual on the mesh skeleton is minimised.
#pragma once

#include "helmholtz/trefftz/cell_solution.h"

namespace spanfit::internal {

struct TrefftzResult {
  HelmholtzSolution solution;
  ErrorEstimate estimate;  ///< The source of the errors in `solution.summary`.
};

/// Repeats solve, estimate, mark and refine until the estimated error is at most `tol`. The field
/// includes `particular`, a particular solution for any source, whose error is not counted.
TrefftzResult solve_trefftz(const ValidatedProblem& problem, double tol,
                            const WaveSum& particular = {});

}  // namespace spanfit::internal

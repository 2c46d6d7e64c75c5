// Refinement: minimises the projected cost over all wavevectors jointly.
#pragma once

#include "core/optimize/minimize.h"
#include "waves/search/context.h"

namespace spanfit::internal {

/// Tolerances that suffice to test a change whose expected cost reduction is `cost_reduction`.
MinimizerOptions make_coarse_tolerances(const Problem& problem, const Field& field,
                                        double cost_reduction);

/// Tolerances far below the statistical error, or at round-off.
MinimizerOptions make_final_tolerances(const Problem& problem, const Field& field);

Fit refine(SearchContext& context, Field field, const MinimizerOptions& options,
           double ridge = 0.0);

/// `refine` with `make_coarse_tolerances`.
Fit refine_coarsely(SearchContext& context, Field field, double cost_reduction = kInfinity);

/// Refines to the final tolerances, unless the fit meets them already.
Fit refine_to_convergence(SearchContext& context, Fit fit);

/// Solves the coefficients at fixed wavevectors.
Fit solve_coefficients(const Problem& problem, SearchState& state, Field field, double ridge = 0.0);

}  // namespace spanfit::internal

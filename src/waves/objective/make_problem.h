// Builds problems. It is in this layer because measuring their energy takes a sweep.
#pragma once

#include "waves/data/problem.h"

namespace spanfit::internal {

/// Validates all of the user's input.
Problem make_problem(View<double> x, Values y, View<double> weight, const PlaneWaveOptions& options,
                     Ranks* ranks = nullptr);

/// Sets `problem.energy` and `problem.variance`.
void measure_energy(Problem& problem);

/// The same problem on `row_count` random rows.
Problem make_subproblem(const Problem& problem, Index row_count, std::mt19937_64& random);

}  // namespace spanfit::internal

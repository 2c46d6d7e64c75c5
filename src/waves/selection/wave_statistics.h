// The energy and significance of each wave of a fit.
#pragma once

#include "waves/selection/criterion.h"

namespace spanfit::internal {

/// The weighted energy of each wave alone.
Vector compute_wave_energies(const Problem& problem, const Fit& fit);

/// The energy of each wave's mean value. Zero if the model has no intercept.
Vector compute_mean_energies(const Problem& problem, const Fit& fit);

/// Wald statistics: to second order, the cost increase if each wave's amplitudes were zero. With
/// `covariance_root`, that of the parameters, the other waves may move to compensate.
Vector estimate_removal_costs(const Problem& problem, const Fit& fit,
                              const Matrix* covariance_root);

/// The Wald statistic for the imaginary part of one wave's vector.
double estimate_undamping_cost(const Fit& fit, Index wave_index, const Matrix& covariance_root);

int count_significant_waves(const SelectionCriterion& criterion, const Fit& fit);

/// The score test for damping: a Gauss-Newton step that frees each undamped wave's imaginary part.
struct DampingScores {
  Vector cost_reductions;
  std::vector<Point> directions;
};

/// Needs no sweep, since the derivative columns are those of the real part.
DampingScores compute_damping_scores(const Problem& problem, const Fit& fit);

}  // namespace spanfit::internal

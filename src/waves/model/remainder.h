// Converts a diffuse remainder to the fixed waves of a model.
#pragma once

#include "waves/model/summary.h"
#include "waves/search/quadrature.h"

namespace spanfit::internal {

/// Sets `model.remainder` to the posterior mean, and adds its uncertainty to the model's blocks.
/// Replaces the Gram matrices of `fit` by the unwhitened ones. Leaves `EnergyBudget::noise` zero.
EnergyBudget add_remainder(const Problem& problem, const Quadrature& rule, double noise_stddev,
                           Fit& fit, PlaneWaveModel& model);

}  // namespace spanfit::internal

// Standard errors, to first order in the noise, whose level is estimated from the residual.
// Weights are taken as proportional to the inverse variance of each sample.
#pragma once

#include "core/linalg/types.h"
#include "spanfit/plane_waves.h"

namespace spanfit::internal {

/// Sets the errors of the model's wavevectors, amplitudes and phases from `model.uncertainty`,
/// whose wave j is row `rows[j]` of the model.
void add_standard_errors(const std::vector<Index>& rows, PlaneWaveModel& model);

}  // namespace spanfit::internal

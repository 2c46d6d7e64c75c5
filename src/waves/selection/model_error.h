// Real sensors and wavefronts deviate from the model, and a wave may fit only that deviation.
#pragma once

#include "waves/data/problem.h"
#include "waves/objective/fit.h"

namespace spanfit::internal {

/// The largest cost reduction of `wave`, an element of `fit.field.waves`, that model error can
/// explain. Zero if `options.model_error` is set to zero.
double compute_model_error_threshold(const Problem& problem, const Fit& fit, const Wave& wave);

}  // namespace spanfit::internal

// An interpolant of the data for the matrix pencil: a dense set of fixed waves if few suffice, or
// else the current fit, whose sum may be accurate even if its waves are wrong.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

struct FieldInterpolant {
  Field field;
  double rms_error = 0.0;  ///< At one sample.
};

/// Fixed wavevectors whose span holds, on the samples, every wave near those of the fit. Empty if
/// too many are needed.
std::vector<ComplexPoint> choose_interpolant_wavevectors(const Problem& problem, const Fit& fit);

FieldInterpolant fit_interpolant(const Problem& problem, SearchState& state, const Fit& fit);

/// Whether an interpolant of this fit is small, and has many samples per wave.
bool is_oversampled(const Problem& problem, const Fit& fit);

}  // namespace spanfit::internal

// Values saved with few digits, or as floats, have rounding errors. For a periodic signal these are
// periodic too, and would be detected as weak harmonics.
#pragma once

#include "spanfit/array.h"
#include "spanfit/ranks.h"

namespace spanfit::internal {

/// The mean square rounding error over the mean square of the values. Zero if they have full
/// precision, or so few digits that they may be exact counts.
double estimate_rounding_fraction(const Values& values, Ranks* ranks = nullptr);

}  // namespace spanfit::internal

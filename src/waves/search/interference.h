// A strong wave outside the user's band leaks into it, where it masks or biases other waves.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

/// If a scan with no band has a peak outside the band, fits the field with no band, and subtracts
/// the waves outside it from the problem's values.
void remove_interference(Problem& problem, SearchState& state);

}  // namespace spanfit::internal

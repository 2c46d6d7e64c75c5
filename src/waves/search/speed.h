// The initial estimate of an unknown wave speed, which all columns share.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

/// Finds the strongest wave with a free wavevector, and scales the problem's wavenumbers to match
/// it. Returns the initial field; the search then refines the speed as its `wavenumber_scale`.
Field initialize_speed(Problem& problem, SearchState& state);

}  // namespace spanfit::internal

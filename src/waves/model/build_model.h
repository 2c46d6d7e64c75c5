// Converts a finished fit to a model, in the user's coordinates and units.
#pragma once

#include "waves/search/context.h"
#include "waves/search/quadrature.h"

namespace spanfit::internal {

/// `rule` is that of the remainder, if the problem has one.
PlaneWaveModel build_model(const SearchContext& context, const Fit& fit, const Quadrature& rule);

}  // namespace spanfit::internal

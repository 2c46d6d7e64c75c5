// On the sphere k·k = const, a wave that decays at rate a along f oscillates across f with
// wavenumber √(k² + a²). That exceeds every real candidate, so strongly evanescent waves need a
// separate scan.
#pragma once

#include "waves/data/problem.h"
#include "waves/objective/fit.h"
#include "waves/spectrum/peak.h"

namespace spanfit::internal {

/// The strongly evanescent wave on the sphere that correlates best with the residual.
SpectralPeak scan_evanescent(const Problem& problem, const Fit& fit, std::mt19937_64& random);

}  // namespace spanfit::internal

// Backward elimination of the waves of a lattice. A lattice is isotropic and a field's spectrum is
// not, so many waves contribute less than the tolerance.
#pragma once

#include "helmholtz/collocation/free_wave_fit.h"

namespace spanfit::internal {

/// Removes waves from `full` while the estimated error stays within `tol`.
FreeWaveFit thin_waves(const Equation& equation, const FreeWaveFit& full, double tol);

}  // namespace spanfit::internal

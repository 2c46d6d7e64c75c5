// Particular solutions by Fourier series. A source that vanishes before the boundary is periodic on
// the domain's bounding box. For a constant wavenumber, its Fourier coefficients divided by the
// symbol k² − |w|² give a particular solution, however narrow the source is.
#pragma once

#include <optional>

#include "helmholtz/collocation/free_wave_fit.h"

namespace spanfit::internal {

/// `equation` is interior-only, and `tol` is the target for the relative residual. Returns nothing
/// if the source reaches the boundary, or is not finite somewhere in the box.
std::optional<FreeWaveFit> solve_compact_source(const Equation& equation, double tol);

/// The same for a source that reaches the boundary: it is evaluated on a larger box, and multiplied
/// by a smooth window. Returns nothing if it cannot be evaluated there.
std::optional<FreeWaveFit> solve_windowed_source(const Equation& equation, double tol);

}  // namespace spanfit::internal

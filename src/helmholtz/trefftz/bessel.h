// The 2D solutions that are not sums of plane waves: singular corner functions, and outgoing waves.
#pragma once

#include "helmholtz/trefftz/functions.h"

namespace spanfit::internal {

/// Maximum kr at which corner functions are evaluated. The cost grows with its square.
inline constexpr double kMaxCornerPhase = 64.0;

/// (points, terms): `functional` applied to each term of `sum`. Only the size of `sum.coef` is
/// read.
ComplexMatrix evaluate_corner_basis(const CornerSum& sum, double wavenumber,
                                    const PointFunctional& functional);
ComplexMatrix evaluate_outgoing_basis(const OutgoingSum& sum, double wavenumber,
                                      const PointFunctional& functional);

/// H₀⁽¹⁾(z), for z > 0.
Complex hankel0(double z);

}  // namespace spanfit::internal

// Learns the wavevectors of a field that is a sum of a few waves, and stops early on other fields.
#pragma once

#include "helmholtz/collocation/free_wave_fit.h"

namespace spanfit::internal {

struct SparseField {
  FreeWaveFit fit;           ///< Validated without weak modes, so its error is unknown.
  double band = 0.0;         ///< The highest wavenumber searched.
  bool is_complete = false;  ///< The residual at the fitted points is negligible.
  bool is_exact = false;     ///< The residual is round-off, at validation points too.
};

/// With `exhaustive_search`, continues even if the first waves suggest that the field is not
/// sparse.
SparseField find_sparse_field(const Equation& equation, double tol, bool exhaustive_search);

}  // namespace spanfit::internal

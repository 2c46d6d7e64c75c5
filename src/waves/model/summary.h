// The summary and the notes of a finished fit.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

/// Weighted energies, in the units of the cost.
struct EnergyBudget {
  double total = 0.0;
  double variance = 0.0;       ///< About each column's mean.
  double wave_residual = 0.0;  ///< The residual of the waves alone.
  double residual = 0.0;       ///< The residual of the waves and the remainder.
  double noise = 0.0;          ///< The estimated energy of the noise.
};

/// `normal` is the side of the points' span on which directions are reported, or empty.
PlaneWaveSummary summarize_fit(const SearchContext& context, const Fit& fit,
                               const EnergyBudget& energy, const Vector& normal);

}  // namespace spanfit::internal

// Peak picking on the residual spectrum.
#pragma once

#include "waves/spectrum/local_noise.h"
#include "waves/spectrum/peak.h"

namespace spanfit::internal {

/// Whether `wavevector` is in the search space, and is not the alias of a lower one in it.
bool is_allowed_candidate(const Problem& problem, const Candidates& candidates,
                          const Point& wavevector);

/// The peaks that may be significant, in descending order. `spectrum` was estimated with `decay`.
std::vector<SpectralPeak> pick_peaks(const SelectionCriterion& criterion,
                                     const Candidates& candidates, const Fit& fit,
                                     const ResidualSpectrum& spectrum, const Point& decay);

}  // namespace spanfit::internal

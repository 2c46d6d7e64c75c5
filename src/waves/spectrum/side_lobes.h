// Distinguishes low peaks from the side lobes of high ones, so that weak and strong waves can be
// added in one round.
#pragma once

#include "waves/data/problem.h"
#include "waves/spectrum/peak.h"

namespace spanfit::internal {

/// Whether the problem has enough rows, and a single plain basis, for the function below.
bool can_estimate_side_lobes(const Problem& problem);

/// Marks each peak that is well above the leakage from the higher ones; `peaks` must be in
/// descending order. A peak next to a wave of `fitted` is never marked, since it may indicate
/// damping of that wave.
void mark_peaks_above_side_lobes(const Problem& problem, const Field& fitted,
                                 std::vector<SpectralPeak>& peaks);

}  // namespace spanfit::internal

// Moves that add waves at the scan's peaks (matching pursuit), and free their damping.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

/// A wave of zero amplitude at `vector`, shifted off a self-conjugate point.
Wave make_initial_wave(const Problem& problem, ComplexPoint vector);

/// Tries the most promising additions and dampings together, and if that is rejected the highest
/// peak alone. Returns as `try_proposal` does.
bool try_growing(SearchContext& context, Fit& fit, const std::vector<SpectralPeak>& peaks,
                 Index max_waves);

/// Adds waves, significant or not and resolved from the others, until there are `wave_count`.
Fit add_padding_waves(ScanningContext& context, Fit fit, Index wave_count);

}  // namespace spanfit::internal

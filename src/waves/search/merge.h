// Moves that remove a wave regardless of its significance, so that its neighbours absorb it.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

/// Removes a wave and refines the others.
Fit remove_wave(SearchContext& context, const Fit& fit, Index wave_index);

/// As `remove_wave`, but also tries damping the neighbours: two cancelling waves often approximate
/// one damped wave.
Fit merge_wave(SearchContext& context, const Fit& fit, Index wave_index);

/// Merges a cancelling wave, unless that raises the cost by more than kMaxMergeCostRatio.
bool try_merging(SearchContext& context, Fit& fit);

}  // namespace spanfit::internal

// Pruning (backward elimination): removes the waves and dampings that are not significant.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

enum class PruningMode {
  kQuick,     ///< Tests each wave with the other wavevectors fixed.
  kThorough,  ///< Lets the other waves move to compensate, and merges cancelling waves.
};

Fit prune(SearchContext& context, Fit fit, PruningMode mode);

/// Removes the least significant waves until at most `wave_count` remain. Requires that no more
/// than that are frozen.
Fit prune_to_count(SearchContext& context, Fit fit, Index wave_count);

}  // namespace spanfit::internal

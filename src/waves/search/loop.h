// The search loop: scan, grow, refine, prune, stop.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

struct SearchResult {
  Fit fit;
  bool reached_max_rounds = false;  ///< The loop ended while moves were still being accepted.
};

/// Finds every significant wave, starting from `start`. `max_rounds` defaults to two for each
/// allowed wave, plus kExtraRoundCount.
SearchResult find_waves(ScanningContext& context, const Field& start,
                        std::optional<Index> max_rounds = {});

StopReason determine_stop_reason(const Problem& problem, const SearchResult& result);

}  // namespace spanfit::internal

// The acceptance test for moves that add or relocate waves.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

struct FieldProposal {
  std::string_view name;  ///< Of the move, for the decision log.
  Field field;
  Index added_count = 0;                  ///< The number of new waves in `field`.
  double expected_reduction = kInfinity;  ///< Of the cost. It sets the refinement's tolerance.
  /// Added waves are rejected early unless they reach this fraction of one wave's threshold.
  double min_threshold_fraction = 0.5;
};

/// Refines and prunes the proposed field, and replaces `fit` if the result is better. Returns
/// whether `fit` changed enough to be scanned again.
bool try_proposal(SearchContext& context, Fit& fit, FieldProposal proposal);

}  // namespace spanfit::internal

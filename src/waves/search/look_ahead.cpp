#include "waves/search/look_ahead.h"

#include <algorithm>

#include "waves/heuristics.h"
#include "waves/search/grow.h"
#include "waves/search/proposal.h"
#include "waves/search/refine.h"

namespace spanfit::internal {

bool try_looking_ahead(ScanningContext& context, Fit& fit, Index max_waves) {
  const Problem& problem = context.problem;
  const Index max_size = std::min({max_waves, fit.size() + kMaxLookAheadDepth,
                                   (2 * problem.count_identifiable_waves() + 2) / 3});
  Fit extended = fit;
  while (extended.size() < max_size && !is_exact(problem, extended)) {
    Field field = extended.field;
    field.waves.push_back(
        make_initial_wave(problem, context.scanner.find_best_resolved_candidate(extended)));
    extended = refine_coarsely(context, std::move(field));
    if (log_comparison("look_ahead", context.criterion.compare(extended, fit))) {
      return try_proposal(context, fit,
                          {"look_ahead", extended.field, extended.size() - fit.size()});
    }
  }
  return false;
}

}  // namespace spanfit::internal

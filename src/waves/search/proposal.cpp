#include "waves/search/proposal.h"

#include "core/runtime/log.h"
#include "waves/search/prune.h"
#include "waves/search/refine.h"

namespace spanfit::internal {
namespace {

/// The refined and pruned proposal, if it is better than `fit`.
std::optional<Fit> evaluate_proposal(SearchContext& context, const Fit& fit,
                                     FieldProposal proposal) {
  const SelectionCriterion& criterion = context.criterion;
  Field& field = proposal.field;
  MinimizerOptions options =
      make_coarse_tolerances(context.problem, field, proposal.expected_reduction);
  if (field.size() > fit.size() && proposal.added_count == field.size() - fit.size()) {
    options.target_cost =
        fit.cost() / (1.0 + proposal.min_threshold_fraction * field.waves.back().noise_ratio *
                                criterion.compute_thresholds(fit, 1.0).wave / fit.cost());
  }
  Fit changed = refine(context, std::move(field), options);
  if (!(changed.cost() < options.target_cost)) {
    log_decision(proposal.name, "cost_reduction", fit.cost() - changed.cost(),
                 fit.cost() - options.target_cost, "rejected");
    return {};
  }
  changed = prune(context, std::move(changed), PruningMode::kQuick);
  // An insignificant new wave may still be better than an old one, which pruning then removes.
  if (changed.size() > fit.size() && !criterion.compare(changed, fit).is_better) {
    changed = prune(context, std::move(changed), PruningMode::kThorough);
  }
  log_step(proposal.name, "{} wave(s) before, {} after pruning", fit.size(), changed.size());
  if (!log_comparison(proposal.name, criterion.compare(changed, fit))) return {};
  return changed;
}

}  // namespace

bool try_proposal(SearchContext& context, Fit& fit, FieldProposal proposal) {
  PlaneWaveSummary& summary = context.state.summary;
  const int old_pruned_count = summary.pruned;
  const Index old_size = fit.size();
  const Index added_count = proposal.added_count;
  bool needs_scan = false;
  if (std::optional<Fit> changed = evaluate_proposal(context, fit, std::move(proposal))) {
    // If the one added wave was pruned again, the old waves have only converged further.
    needs_scan =
        changed->size() != old_size || added_count != 1 || !fit.converged ||
        fit.cost() - changed->cost() > std::min(2.0 * predict_remaining_reduction(fit.evaluation),
                                                context.criterion.compute_thresholds(fit).wave);
    fit = std::move(*changed);
  }
  summary.born += static_cast<int>(added_count);
  summary.pruned = old_pruned_count + static_cast<int>(old_size + added_count - fit.size());
  record_round(context, fit);
  return needs_scan;
}

}  // namespace spanfit::internal

#include "waves/search/loop.h"

#include "core/runtime/log.h"
#include "core/varpro/uncertainty.h"
#include "waves/heuristics.h"
#include "waves/search/aliases.h"
#include "waves/search/grow.h"
#include "waves/search/look_ahead.h"
#include "waves/search/prune.h"
#include "waves/search/refine.h"
#include "waves/search/restart.h"
#include "waves/search/split.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

/// With `n_waves`, the search finds a few more, and the least significant are removed afterwards.
Index get_max_wave_count(const Problem& problem) {
  const std::optional<int> requested = problem.options.n_waves;
  return std::min<Index>(requested ? *requested + 2 + *requested / 4 : problem.options.max_waves,
                         problem.count_identifiable_waves());
}

/// Whether the fit has `n_waves` waves, each of which reduces the cost by more than the residual
/// energy, so that no other wave could replace it.
bool has_optimal_requested_waves(const Problem& problem, const Fit& fit) {
  if (fit.size() != problem.options.n_waves || problem.selects_damping()) return false;
  double min_removal_cost = kInfinity;
  if (fit.size() > 0) {
    const Matrix root = compute_covariance_root(fit.evaluation.hessian);
    min_removal_cost = estimate_removal_costs(problem, fit, &root).minCoeff();
  }
  if (!(min_removal_cost > fit.cost())) return false;
  log_decision("stop", "min_removal_cost", min_removal_cost, fit.cost(), "n_waves reached");
  return true;
}

bool try_leaving_local_minimum(ScanningContext& context, RestartPolicy& restarts, Fit& fit,
                               Index max_waves) {
  if (context.problem.count_wave_parameters() == 0) return false;
  const bool allows_look_ahead = is_undersampled(context.problem, fit);
  return restarts.restart_if_stalled(fit) ||
         (fit.size() < max_waves && try_splitting(context, fit)) ||
         (allows_look_ahead && try_looking_ahead(context, fit, max_waves));
}

void log_stall(const ScanningContext& context, const Fit& fit, Index max_waves) {
  if (fit.size() >= max_waves) {
    return log_decision("stop", "wave_count", static_cast<double>(fit.size()),
                        static_cast<double>(max_waves), "wave limit reached");
  }
  log_decision("stop", "max_peak_reduction", context.scanner.get_max_power() * fit.cost(),
               context.criterion.compute_thresholds(fit).wave, "no move was accepted");
}

/// Returns whether the round limit ended the loop.
bool run_rounds(ScanningContext& context, Fit& fit, Index max_waves, Index max_rounds) {
  const Problem& problem = context.problem;
  RestartPolicy restarts(context, max_waves);
  AliasTracker aliases(problem);
  for (Index round = 1; !is_exact(problem, fit); ++round) {
    if (has_optimal_requested_waves(problem, fit)) return false;
    if (round > max_rounds) {
      log_decision("stop", "round_count", static_cast<double>(round - 1),
                   static_cast<double>(max_rounds), "round limit reached");
      return true;
    }
    log_step("round", "{} starts with {} wave(s), cost {:.4g}, energy {:.4g}", round, fit.size(),
             fit.cost(), problem.energy);
    if (try_growing(context, fit, aliases.remove_aliases(context.scan(fit)), max_waves)) {
      aliases.try_alias_shifts(context, fit);
      restarts.restart_if_slow(fit);
    } else if (!context.extend_scan_range() &&
               !try_leaving_local_minimum(context, restarts, fit, max_waves)) {
      if (is_log_enabled()) log_stall(context, fit, max_waves);
      return false;
    }
  }
  if (is_log_enabled())
    log_decision("stop", "cost", fit.cost(), compute_exact_cost(problem, fit.field), "exact");
  return false;
}

}  // namespace

SearchResult find_waves(ScanningContext& context, const Field& start,
                        std::optional<Index> max_rounds) {
  const Problem& problem = context.problem;
  const double min_reduction = kMinSignificantRowEnergies * problem.energy /
                               static_cast<double>(problem.samples.active_row_count);
  Fit fit = refine_coarsely(context, start, min_reduction);
  const Index max_waves = get_max_wave_count(problem);
  const bool reached_max_rounds =
      run_rounds(context, fit, max_waves, max_rounds.value_or(kExtraRoundCount + 2 * max_waves));
  return {prune(context, std::move(fit), PruningMode::kThorough), reached_max_rounds};
}

StopReason determine_stop_reason(const Problem& problem, const SearchResult& result) {
  const Fit& fit = result.fit;
  if (is_exact(problem, fit)) return StopReason::kExact;
  if (problem.options.n_waves) return StopReason::kCountReached;
  if (fit.size() >= problem.options.max_waves) return StopReason::kMaxWaves;
  if (fit.size() >= problem.count_identifiable_waves()) return StopReason::kOutOfData;
  return result.reached_max_rounds ? StopReason::kMaxRounds : StopReason::kNotSignificant;
}

}  // namespace spanfit::internal

#include "waves/search/merge.h"

#include "core/runtime/check.h"
#include "waves/heuristics.h"
#include "waves/search/refine.h"
#include "waves/selection/redundancy.h"

namespace spanfit::internal {
namespace {

/// Also zeroes the amplitudes, which may be huge and so are a poor initial guess.
Field copy_without_wave(const Field& field, Index wave_index) {
  SPANFIT_ASSERT(wave_index >= 0 && wave_index < field.size());
  Field result = field;
  result.waves.erase(result.waves.begin() + wave_index);
  for (Wave& wave : result.waves) wave.amplitude.setZero();
  return result;
}

}  // namespace

Fit remove_wave(SearchContext& context, const Fit& fit, Index wave_index) {
  ++context.state.summary.pruned;
  return refine_coarsely(context, copy_without_wave(fit.field, wave_index));
}

Fit merge_wave(SearchContext& context, const Fit& fit, Index wave_index) {
  const Problem& problem = context.problem;
  Fit undamped = remove_wave(context, fit, wave_index);
  if (!problem.selects_damping()) return undamped;
  const double threshold = context.criterion.compute_thresholds(fit).wave;
  if (undamped.cost() < fit.cost() + threshold) return undamped;

  Field field = copy_without_wave(fit.field, wave_index);
  bool has_changed = false;
  for (Wave& wave : field.waves) {
    if (wave.frozen || wave.damped ||
        compute_separation(problem.samples, wave.vector, fit.field.waves[wave_index].vector) > kPi)
      continue;
    wave.damped = has_changed = true;
  }
  if (!has_changed) return undamped;
  MinimizerOptions options = make_coarse_tolerances(problem, field, threshold);
  options.max_iterations *= 4;  // Convergence is slow from zero decay among unresolved waves.
  Fit damped = refine(context, std::move(field), options);
  if (log_comparison("damp_merged_wave", context.criterion.compare(damped, undamped)))
    return damped;
  return undamped;
}

bool try_merging(SearchContext& context, Fit& fit) {
  const std::optional<Index> wave_index = find_cancelling_wave(context.criterion, fit);
  if (!wave_index) return false;
  Fit merged = merge_wave(context, fit, *wave_index);
  const double max_cost =
      kMaxMergeCostRatio * (fit.cost() + context.criterion.compute_thresholds(fit).wave);
  const bool is_rejected = merged.cost() > max_cost;
  log_wave_decision("merge_waves", "cost", merged.cost(), max_cost,
                    is_rejected ? "rejected" : "accepted", fit.field.waves[*wave_index].vector);
  if (is_rejected) {
    --context.state.summary.pruned;
    return false;
  }
  fit = std::move(merged);
  return true;
}

}  // namespace spanfit::internal

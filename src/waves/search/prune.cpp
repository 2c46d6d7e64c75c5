#include "waves/search/prune.h"

#include <algorithm>

#include "core/linalg/gram.h"
#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "core/varpro/uncertainty.h"
#include "waves/heuristics.h"
#include "waves/search/merge.h"
#include "waves/search/refine.h"
#include "waves/selection/model_error.h"
#include "waves/selection/redundancy.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

struct Simplification {
  enum Kind { kRemove, kUndamp, kMakeSelfConjugate, kKindCount } kind;
  Index wave_index;
  double predicted_increase;  ///< Of the cost.
  double threshold;           ///< The largest insignificant increase.

  double get_ratio() const { return predicted_increase / threshold; }
  const char* get_name() const {
    return std::array{"remove_wave", "undamp_wave", "make_self_conjugate"}[kind];
  }
};

/// The simplifications that may be accepted, by kind and then with the most promising first.
std::vector<Simplification> list_simplifications(const SelectionCriterion& criterion,
                                                 const Fit& fit, PruningMode mode) {
  const Problem& problem = criterion.problem;
  const ReductionThresholds thresholds = criterion.compute_thresholds(fit);
  const bool is_thorough = mode == PruningMode::kThorough;
  const bool has_damping = std::ranges::any_of(fit.field.waves, &Wave::damped);
  const Matrix root =
      is_thorough || has_damping ? compute_covariance_root(fit.evaluation.hessian) : Matrix();
  const Vector removal_costs = estimate_removal_costs(problem, fit, is_thorough ? &root : nullptr);
  std::vector<Simplification> list;
  for (Index j = 0; j < fit.size(); ++j) {
    const Wave& wave = fit.field.waves[j];
    if (wave.frozen) continue;
    const double model_error =
        is_thorough ? compute_model_error_threshold(problem, fit, wave) : 0.0;
    list.push_back({Simplification::kRemove, j, removal_costs(j),
                    std::max(thresholds.get_wave_threshold(wave), model_error)});
    const double damping_threshold = thresholds.damping * wave.noise_ratio;
    if (wave.damped && problem.selects_damping()) {
      list.push_back(
          {Simplification::kUndamp, j, estimate_undamping_cost(fit, j, root), damping_threshold});
    }
    const std::optional<Point> point =
        wave.is_self_conjugate ? std::nullopt : find_self_conjugate_point(problem, wave.vector);
    if (point && (wave.damped || !is_zero(*point))) {
      // The increase has no estimate, so it is set just under the threshold to force a trial.
      list.push_back(
          {Simplification::kMakeSelfConjugate, j, 0.99 * damping_threshold, damping_threshold});
    }
  }
  std::erase_if(list, [&](const Simplification& item) {
    return !(item.get_ratio() <
             (is_thorough && item.kind == Simplification::kRemove ? kMaxWaldOverestimate : 1.0));
  });
  std::ranges::sort(
      list, {}, [](const Simplification& item) { return std::pair(item.kind, item.get_ratio()); });
  return list;
}

/// Requires that the simplifications refer to distinct waves.
Field apply_simplifications(const Problem& problem, const Field& field,
                            std::span<const Simplification> list) {
  Field result = field.copy_without_waves();
  for (Index j = 0; j < field.size(); ++j) {
    const auto item = std::ranges::find(list, j, &Simplification::wave_index);
    if (item != list.end() && item->kind == Simplification::kRemove) continue;
    Wave& wave = result.waves.emplace_back(field.waves[j]);
    if (item == list.end()) continue;
    const Point real = get_real_part(wave.vector);
    if (item->kind == Simplification::kMakeSelfConjugate) {
      wave.vector =
          make_complex_point(find_self_conjugate_point(problem, wave.vector).value_or(real),
                             get_imag_part(wave.vector));
      wave.amplitude.setZero();
      wave.is_self_conjugate = true;
    } else {
      const double radius =
          problem.space.is_sphere ? std::sqrt(bilinear(wave.vector, wave.vector).real()) : 0.0;
      wave.vector = make_complex_point(real);
      if (radius > 0.0) wave.vector *= radius / compute_norm(real);
      wave.damped = false;
    }
  }
  return result;
}

/// Accepts them if, after refinement, the cost rises by less than the sum of their thresholds.
bool try_simplifications(SearchContext& context, Fit& fit, std::span<const Simplification> list) {
  double threshold = 0.0;
  for (const Simplification& item : list) threshold += item.threshold;
  Fit simplified = refine_coarsely(context, apply_simplifications(context.problem, fit.field, list),
                                   is_exact(context.problem, fit) ? kInfinity : threshold);
  const bool is_accepted = simplified.cost() < fit.cost() + threshold;
  for (const Simplification& item : list) {
    log_wave_decision(item.get_name(), list.size() > 1 ? "joint_cost_increase" : "cost_increase",
                      simplified.cost() - fit.cost(), threshold,
                      is_accepted ? "accepted" : "rejected",
                      fit.field.waves[item.wave_index].vector);
  }
  if (!is_accepted) return false;
  context.state.summary.pruned += static_cast<int>(fit.size() - simplified.size());
  fit = std::move(simplified);
  return true;
}

/// The simplifications under their thresholds that can be tried jointly. Of two unresolved waves,
/// each is insignificant while the other remains, so only one is removed.
std::vector<Simplification> select_independent(const Problem& problem, const Fit& fit,
                                               const std::vector<Simplification>& list) {
  std::vector<Simplification> selected;
  for (const Simplification& item : list) {
    if (item.get_ratio() >= 1.0 || item.kind == Simplification::kMakeSelfConjugate) continue;
    const bool has_conflict = std::ranges::any_of(selected, [&](const Simplification& other) {
      return other.wave_index == item.wave_index ||
             (other.kind == Simplification::kRemove && item.kind == Simplification::kRemove &&
              compute_separation(problem.samples, fit.field.waves[other.wave_index].vector,
                                 fit.field.waves[item.wave_index].vector) < kPi);
    });
    if (!has_conflict) selected.push_back(item);
  }
  return selected;
}

bool try_any_simplification(SearchContext& context, Fit& fit, PruningMode mode) {
  const std::vector<Simplification> list = list_simplifications(context.criterion, fit, mode);
  const std::vector<Simplification> joint = select_independent(context.problem, fit, list);
  if (joint.size() > 1 && try_simplifications(context, fit, joint)) return true;
  const int max_trial_count = mode == PruningMode::kQuick ? 1 : kMaxRejectedSimplifications;
  std::array<int, Simplification::kKindCount> trial_counts{};
  for (const Simplification& item : list) {
    if (trial_counts[item.kind]++ < max_trial_count &&
        try_simplifications(context, fit, {&item, 1}))
      return true;
  }
  return false;
}

void log_dependent_wave(const Problem& problem, const Fit& fit, Index wave_index) {
  const Vector eigenvalues = compute_gram_eigenvalues(compute_basis_gram(problem, fit).matrix);
  log_wave_decision(
      "merge_waves", "gram_eigenvalue_ratio", eigenvalues(eigenvalues.size() - 1) / eigenvalues(0),
      problem.options.prune_tolerance, "accepted", fit.field.waves[wave_index].vector);
}

}  // namespace

Fit prune(SearchContext& context, Fit fit, PruningMode mode) {
  const bool is_thorough = mode == PruningMode::kThorough;
  while (fit.size() > 0) {
    if (const std::optional<Index> j = find_dependent_wave(context.problem, fit)) {
      if (is_log_enabled()) log_dependent_wave(context.problem, fit, *j);
      fit = is_thorough ? merge_wave(context, fit, *j) : remove_wave(context, fit, *j);
    } else if (!(is_thorough && try_merging(context, fit)) &&
               !try_any_simplification(context, fit, mode)) {
      break;
    }
  }
  return fit;
}

Fit prune_to_count(SearchContext& context, Fit fit, Index wave_count) {
  SPANFIT_ASSERT(std::ranges::count_if(fit.field.waves, &Wave::frozen) <= wave_count);
  while (fit.size() > wave_count) {
    // With moving waves the estimate favours merging a close pair; with fixed ones, removing an
    // isolated wave. Both are tried.
    const Matrix root = compute_covariance_root(fit.evaluation.hessian);
    std::optional<Fit> best;
    Index best_index = -1;
    Index tried_index = -1;
    for (const Matrix* covariance_root : {static_cast<const Matrix*>(nullptr), &root}) {
      Vector costs = estimate_removal_costs(context.problem, fit, covariance_root);
      for (Index j = 0; j < fit.size(); ++j) {
        if (fit.field.waves[j].frozen) costs(j) = kInfinity;
      }
      const Index weakest =
          std::min_element(costs.data(), costs.data() + costs.size()) - costs.data();
      if (std::exchange(tried_index, weakest) == weakest) continue;
      Fit smaller = remove_wave(context, fit, weakest);
      if (best) --context.state.summary.pruned;
      if (best && !(smaller.cost() < best->cost())) continue;
      best = std::move(smaller);
      best_index = weakest;
    }
    log_wave_decision("remove_wave", "wave_count", static_cast<double>(fit.size()),
                      static_cast<double>(wave_count), "accepted",
                      fit.field.waves[best_index].vector);
    fit = std::move(best.value());
  }
  return fit;
}

}  // namespace spanfit::internal

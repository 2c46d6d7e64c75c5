#include <optional>

#include "core/linalg/factorize.h"
#include "core/optimize/minimize.h"
#include "core/runtime/check.h"
#include "core/runtime/log.h"

namespace spanfit::internal {
namespace {

constexpr double kInitialDamping = 1e-5;
/// The relative round-off of the Hessian; smaller damping has no effect.
constexpr double kMinDamping = 1e-15;
/// A step that fails at this damping is limited by the round-off of the cost.
constexpr double kMaxDamping = 1e10;

/// An empirical bound on the actual over the predicted cost reduction.
constexpr double kMaxReductionRatio = 3.0;
/// The limit on steps whose reduction is below the cost resolution. Beyond it, the error of the
/// gradient dominates.
constexpr int kMaxUnresolvedSteps = 8;

/// Solves (H + damping · diag(scale)) step = −g.
std::optional<Vector> solve_damped_step(const Evaluation& evaluation, const Vector& scale,
                                        double damping) {
  Matrix factor = evaluation.hessian;
  for (Index p = 0; p < factor.rows(); ++p) {
    factor(p, p) += scale(p) > 0.0 ? damping * scale(p) : 1.0;
  }
  if (!factorize_cholesky(factor)) return {};
  return solve_upper(factor, solve_upper_adjoint<double>(factor, -evaluation.gradient));
}

bool is_unusable(const std::optional<Vector>& step, const MinimizerOptions& options) {
  return !step || step->lpNorm<Eigen::Infinity>() > 2.0 * options.max_step;
}

double predict_reduction(const Evaluation& evaluation, const Vector& step) {
  return -step.dot(evaluation.gradient + 0.5 * (evaluation.hessian * step));
}

/// The smallest cost change that exceeds round-off, or zero if that is unknown.
double compute_cost_resolution(const MinimizerOptions& options, double cost) {
  constexpr double kSumAccuracy = 1e-11;  // A conservative relative error of a long sum of squares.
  if (!options.round_off_cost) return 0.0;
  return kSumAccuracy * cost + 2.0 * std::sqrt(cost) * std::sqrt(*options.round_off_cost);
}

/// Damping under which no parameter alone would step further than `max_step`.
Vector compute_step_limit_damping(const Evaluation& evaluation, double max_step) {
  return (evaluation.gradient.cwiseAbs() / max_step - evaluation.hessian.diagonal()).cwiseMax(0.0);
}

/// With a large residual, the Gauss-Newton Hessian lacks the second-order term and convergence is
/// linear. Symmetric rank-one (SR1) updates estimate that term once the cost has nearly converged.
class Sr1Correction {
 public:
  void add_to(Evaluation& model) const {
    if (term_.size() > 0) model.hessian += term_;
  }
  void reset() { term_.resize(0, 0); }
  void update(const Evaluation& before, const Evaluation& after, const Vector& step) {
    constexpr double kMaxRelativeReduction = 1e-2;
    if (before.cost - after.cost > kMaxRelativeReduction * after.cost) return reset();
    if (term_.size() == 0) term_.setZero(step.size(), step.size());
    const Vector expected = (0.5 * (before.hessian + after.hessian) + term_) * step;
    const Vector secant_error = after.gradient - before.gradient - expected;
    const Vector root = after.hessian.diagonal().cwiseMax(1e-200).cwiseSqrt();
    constexpr double kMinCosine = 0.02;  // The usual SR1 safeguard against a small denominator.
    if (std::abs(secant_error.dot(step)) >
        kMinCosine * secant_error.cwiseQuotient(root).norm() * step.cwiseProduct(root).norm()) {
      term_ += secant_error.lazyProduct(secant_error.transpose()) / secant_error.dot(step);
    }
    // The correction may remove at most 90% of the curvature.
    Matrix sum = 0.9 * after.hessian + term_;
    if (!factorize_cholesky(sum)) reset();
  }

 private:
  Matrix term_;
};

}  // namespace

Minimum::Minimum(Objective& objective, Vector start)
    : theta(std::move(start)), evaluation(objective.evaluate(theta)), evaluations(1) {
  objective.accept();
}

bool Minimum::try_move(Objective& objective, const Vector& trial, double limit) {
  Evaluation candidate = objective.evaluate(trial);
  ++evaluations;
  if (!(candidate.cost < limit) || !candidate.gradient.allFinite()) return false;
  objective.accept();
  theta = trial;
  evaluation = std::move(candidate);
  return true;
}

Evaluation remove_active_bounds(Evaluation evaluation, const Vector& theta,
                                const MinimizerOptions& options) {
  for (Index p = 0; p < options.lower.size(); ++p) {
    if (evaluation.gradient(p) > 0.0 ? theta(p) <= options.lower(p)
                                     : theta(p) >= options.upper(p)) {
      evaluation.gradient(p) = 0.0;
      evaluation.hessian.row(p).setZero();
      evaluation.hessian.col(p).setZero();
    }
  }
  return evaluation;
}

double predict_remaining_reduction(const Evaluation& evaluation) {
  const std::optional<Vector> step =
      solve_damped_step(evaluation, evaluation.hessian.diagonal(), 1e3 * kMinDamping);
  return step ? predict_reduction(evaluation, *step) : evaluation.cost;
}

Minimum minimize_levenberg_marquardt(Objective& objective, Vector start,
                                     const MinimizerOptions& options) {
  SPANFIT_ASSERT(options.lower.size() == options.upper.size());
  SPANFIT_ASSERT(options.lower.size() == 0 || options.lower.size() == start.size());
  Minimum best(objective, std::move(start));
  const auto finish = [&](bool converged, const char* quantity, double value, double threshold) {
    best.converged = converged;
    log_step("levenberg_marquardt",
             "{} = {:.4g}, threshold {:.4g}: {} at cost {:.6g} after {} evaluations", quantity,
             value, threshold, converged ? "converged" : "stopped", best.evaluation.cost,
             best.evaluations);
    return std::move(best);
  };
  double damping = kInitialDamping;
  double damping_growth = 4.0;
  bool has_failed = false;
  int unresolved_steps = 0;
  Sr1Correction correction;
  while (best.evaluations <= options.max_iterations && damping < kMaxDamping) {
    Evaluation current = best.evaluation;
    correction.add_to(current);
    Evaluation model = remove_active_bounds(current, best.theta, options);
    model.hessian.diagonal() += compute_step_limit_damping(model, options.max_step);
    std::optional<Vector> step = solve_damped_step(model, model.hessian.diagonal(), damping);
    if (is_unusable(step, options)) {
      damping *= 8.0;
      continue;
    }
    const double cost = best.evaluation.cost;
    if (cost > options.target_cost) {
      const double reachable_cost =
          cost - kMaxReductionRatio * predict_remaining_reduction(best.evaluation);
      if (reachable_cost > options.target_cost) {
        return finish(false, "reachable_cost", reachable_cost, options.target_cost);
      }
    }
    const auto is_below_min_step = [&](const std::optional<Vector>& move) {
      return move && move->lpNorm<Eigen::Infinity>() < options.min_step;
    };
    if (is_below_min_step(step) &&
        (has_failed ||
         is_below_min_step(solve_damped_step(model, model.hessian.diagonal(), kMinDamping)))) {
      return finish(true, "step", step->lpNorm<Eigen::Infinity>(), options.min_step);
    }
    const double tolerance = options.get_cost_tolerance(cost);
    if (const double predicted = predict_reduction(model, *step); predicted <= tolerance) {
      // Damping suppresses the reduction along weak directions, so lower it before stopping.
      if (has_failed || damping <= kMinDamping ||
          predict_remaining_reduction(model) <= 4.0 * tolerance) {
        return finish(true, "predicted_reduction", predicted, tolerance);
      }
      damping = std::max(kMinDamping, damping / 100.0);
      step = solve_damped_step(model, model.hessian.diagonal(), damping);
      has_failed = is_unusable(step, options);
      continue;
    }
    Vector trial = best.theta + *step;
    if (options.lower.size() > 0) trial = trial.cwiseMax(options.lower).cwiseMin(options.upper);
    const Vector clipped_step = trial - best.theta;
    const double expected = predict_reduction(current, clipped_step);
    current = best.evaluation;
    const double resolution = compute_cost_resolution(options, cost);
    const bool is_unresolved = std::abs(expected) < resolution;
    if (is_unresolved && ++unresolved_steps > kMaxUnresolvedSteps) {
      return finish(true, "predicted_reduction", expected, resolution);
    }
    has_failed = !best.try_move(objective, trial, is_unresolved ? cost + resolution : cost);
    if (has_failed) {
      correction.reset();
      damping *= damping_growth;
      damping_growth *= 2.0;
      continue;
    }
    correction.update(current, best.evaluation, clipped_step);
    const double reduction =
        is_unresolved ? -0.5 * clipped_step.dot(current.gradient + best.evaluation.gradient)
                      : cost - best.evaluation.cost;
    const double gain_ratio = reduction / expected;
    const double damping_factor = gain_ratio > 0.9   ? 0.03
                                  : gain_ratio > 0.5 ? 0.3
                                  : gain_ratio > 0.2 ? 1
                                                     : 4;
    damping = std::max(kMinDamping, damping * damping_factor);
    damping_growth = 4.0;
  }
  if (damping >= kMaxDamping) return finish(true, "damping", damping, kMaxDamping);
  return finish(false, "evaluations", best.evaluations, options.max_iterations);
}

}  // namespace spanfit::internal

#include <deque>

#include "core/optimize/minimize.h"

namespace spanfit::internal {
namespace {

constexpr std::size_t kMaxSecants = 20;
/// Armijo's condition: the required fraction of the reduction that the slope predicts.
constexpr double kSufficientDecrease = 1e-4;
constexpr int kMaxBacktracks = 20;

struct Secant {
  Vector step;
  Vector gradient_change;
  double curvature;
};

/// The two-loop recursion: minus the gradient, times the inverse Hessian that the secants imply.
Vector compute_descent_direction(const std::deque<Secant>& secants, const Evaluation& evaluation,
                                 double curvature) {
  Vector direction = -evaluation.gradient;
  if (secants.empty() && curvature > 0.0) return direction / curvature;
  // With no secant yet, take the step that would bring a quadratic's value to zero.
  if (secants.empty())
    return direction * (2.0 * evaluation.cost / evaluation.gradient.squaredNorm());
  std::vector<double> alphas(secants.size());
  for (std::size_t i = secants.size(); i-- > 0;) {
    alphas[i] = secants[i].step.dot(direction) / secants[i].curvature;
    direction -= alphas[i] * secants[i].gradient_change;
  }
  direction *= secants.back().curvature / secants.back().gradient_change.squaredNorm();
  for (std::size_t i = 0; i < secants.size(); ++i) {
    const double beta = secants[i].gradient_change.dot(direction) / secants[i].curvature;
    direction += (alphas[i] - beta) * secants[i].step;
  }
  return direction;
}

}  // namespace

Minimum minimize_lbfgs(Objective& objective, Vector start, const MinimizerOptions& options) {
  Minimum best(objective, std::move(start));
  std::deque<Secant> secants;
  for (int iteration = 0; iteration < options.max_iterations && !objective.should_stop();
       ++iteration) {
    const Vector gradient = best.evaluation.gradient;
    best.converged = true;
    if (gradient.squaredNorm() == 0.0) return best;
    Vector step = compute_descent_direction(secants, best.evaluation, options.curvature);
    if (-0.5 * step.dot(gradient) <= options.get_cost_tolerance(best.evaluation.cost)) return best;
    step *= std::min(1.0, options.max_step / step.lpNorm<Eigen::Infinity>());
    int backtracks = 0;
    while (!best.try_move(objective, best.theta + step,
                          best.evaluation.cost + kSufficientDecrease * step.dot(gradient))) {
      if (++backtracks == kMaxBacktracks) return best;  // Only round-off is left.
      step *= 0.3;
    }
    best.converged = false;
    Vector change = best.evaluation.gradient - gradient;
    const double curvature = step.dot(change);
    if (curvature > 0.0) secants.push_back({std::move(step), std::move(change), curvature});
    if (secants.size() > kMaxSecants) secants.pop_front();
  }
  return best;
}

}  // namespace spanfit::internal

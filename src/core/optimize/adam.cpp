#include "core/optimize/minimize.h"

namespace spanfit::internal {

void AdamUpdater::step(Vector& theta, const Vector& gradient, double rate, double epsilon) {
  constexpr double kMeanDecay = 0.9;
  constexpr double kSquareDecay = 0.999;
  if (steps_++ == 0) mean_ = mean_square_ = Eigen::ArrayXd::Zero(theta.size());
  mean_ = kMeanDecay * mean_ + (1.0 - kMeanDecay) * gradient.array();
  mean_square_ = kSquareDecay * mean_square_ + (1.0 - kSquareDecay) * gradient.array().square();
  const double root = std::sqrt(1.0 - std::pow(kSquareDecay, steps_));
  const double bias_correction = root / (1.0 - std::pow(kMeanDecay, steps_));
  theta.array() -= rate * bias_correction * mean_ / (mean_square_.sqrt() + epsilon * root);
}

Minimum minimize_adam(Objective& objective, Vector start, const MinimizerOptions& options,
                      double rate, double final_rate) {
  Minimum best(objective, std::move(start));
  Vector theta = best.theta;
  AdamUpdater updater;
  const double rate_decay = std::pow(final_rate / rate, 1.0 / options.max_iterations);
  for (int step = 1; step <= options.max_iterations && theta.size() > 0; ++step) {
    const Vector gradient = objective.evaluate_batch(theta).gradient;
    ++best.evaluations;
    if (!gradient.allFinite()) break;
    // Epsilon is far below any gradient, so that the update is independent of the data's scale.
    updater.step(theta, gradient, rate, 1e-150);
    rate *= rate_decay;
  }
  best.try_move(objective, theta, best.evaluation.cost);
  best.converged = best.evaluation.hessian.size() == theta.size() * theta.size() &&
                   predict_remaining_reduction(best.evaluation) <=
                       options.get_cost_tolerance(best.evaluation.cost);
  return best;
}

}  // namespace spanfit::internal

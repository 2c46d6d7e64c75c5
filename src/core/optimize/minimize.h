// Minimisers of a projected cost Φ(θ).
#pragma once

#include <optional>

#include "core/varpro/projection.h"
#include "spanfit/execution.h"

namespace spanfit::internal {

class Objective {
 public:
  virtual ~Objective() = default;
  /// An infinite or NaN cost rejects the point.
  virtual Evaluation evaluate(const Vector& theta) = 0;
  /// The same on a new random minibatch.
  virtual Evaluation evaluate_batch(const Vector& theta) { return evaluate(theta); }
  /// The point of the last `evaluate` is the new iterate.
  virtual void accept() {}
  /// Ends L-BFGS early, as when held-out data stop improving.
  virtual bool should_stop() { return false; }
};

struct MinimizerOptions {
  /// Converged once the predicted cost reduction of a step is below `get_cost_tolerance`.
  double relative_tolerance = 1e-12;
  double absolute_tolerance = kInfinity;
  double min_tolerance = 0.0;
  int max_iterations = 100;
  /// Levenberg-Marquardt stops early once its model predicts that the cost stays well above this.
  double target_cost = kInfinity;
  /// No step moves a parameter further than this.
  double max_step = kInfinity;
  /// Levenberg-Marquardt has converged once no parameter moves this far.
  double min_step = 0.0;
  /// For the first step of L-BFGS: about the diagonal of the Hessian, or zero if that is unknown.
  double curvature = 0.0;
  /// Bounds on θ, for Levenberg-Marquardt: empty, or one for each parameter.
  Vector lower = {};
  Vector upper = {};
  /// The cost of a residual that is pure round-off. If set, Levenberg-Marquardt continues where
  /// reductions are below the resolution of the cost, and estimates them from the gradient.
  std::optional<double> round_off_cost = {};

  double get_cost_tolerance(double cost) const {
    return std::max(min_tolerance, std::min(relative_tolerance * cost, absolute_tolerance));
  }
};

/// The last accepted point.
struct Minimum {
  Vector theta;
  Evaluation evaluation;
  bool converged = false;
  int evaluations = 0;

  /// Evaluates and accepts a starting point.
  Minimum(Objective& objective, Vector start);
  /// Evaluates `trial`, and moves there if the cost is below `limit`.
  bool try_move(Objective& objective, const Vector& trial, double limit);
};

Minimum minimize_levenberg_marquardt(Objective& objective, Vector start,
                                     const MinimizerOptions& options);
Minimum minimize_lbfgs(Objective& objective, Vector start, const MinimizerOptions& options);
/// Kingma and Ba's update.
class AdamUpdater {
 public:
  /// `epsilon` is added to the root mean square gradient.
  void step(Vector& theta, const Vector& gradient, double rate, double epsilon);

 private:
  Eigen::ArrayXd mean_;
  Eigen::ArrayXd mean_square_;
  int steps_ = 0;
};

/// The rate falls geometrically from `rate` to `final_rate` over the iterations.
Minimum minimize_adam(Objective& objective, Vector start, const MinimizerOptions& options,
                      double rate, double final_rate);

/// Removes the parameters with an active bound from the quadratic model.
Evaluation remove_active_bounds(Evaluation evaluation, const Vector& theta,
                                const MinimizerOptions& options);

/// The predicted cost reduction of an undamped Gauss-Newton step.
double predict_remaining_reduction(const Evaluation& evaluation);

}  // namespace spanfit::internal

// Least-squares training by variable projection. The model is features(inputs; θ) · W. The output
// weights W are solved for each θ, and L-BFGS minimises the remaining loss over θ:
//
//     loss(θ) = min over W of ‖diag(sqrt_weight) · (features · W − targets)‖² + ridge · ‖W‖²
#pragma once

#include <functional>

#include "core/optimize/minimize.h"
#include "nn/features.h"

namespace spanfit::internal {

/// One example in each row.
struct TrainingExamples {
  Matrix inputs;
  Matrix fixed_features;  ///< Appended to the networks' outputs. May have no columns.
  Matrix targets;
  Vector sqrt_weight = {};  ///< Empty: all ones.
};

enum class OutputSolver {
  /// `project`, which changes from Cholesky to QR if the features are ill conditioned.
  kProjection,
  /// Cholesky on centred features, which adds an unpenalised intercept. Needs a ridge above the
  /// round-off of the Gram matrix, and unweighted examples.
  kCenteredCholesky,
};

struct TrainerOptions {
  int max_steps = 0;
  double max_parameter_change = kInfinity;  ///< In one step.
  double ridge = 0.0;
  OutputSolver solver = OutputSolver::kProjection;
  /// Early stopping: the number of consecutive steps without a new minimum of the validation loss.
  int max_stalled_steps = std::numeric_limits<int>::max();
};

/// An accepted iterate. Losses are means over the examples; only the first includes the penalty.
struct TrainingStep {
  int index = 0;  ///< 0 for the initial point of a call to `train`.
  double training_loss = 0.0;
  double validation_loss = 0.0;
};

class NetworkTrainer : public Objective {
 public:
  NetworkTrainer(std::vector<Network> networks, TrainingExamples training,
                 TrainingExamples validation);

  /// Continues from the last iterate, with an empty L-BFGS history. `on_step` may be empty.
  void train(const TrainerOptions& options, std::function<void(const TrainingStep&)> on_step = {});

  /// Unweighted, at the last iterate.
  Matrix compute_training_features() const;

  /// The iterate with the lowest validation loss, over all calls to `train`.
  const std::vector<Network>& get_best_networks() const { return best_networks_; }
  double get_best_validation_loss() const { return best_validation_loss_; }
  /// The squared error of each validation example at that iterate.
  const Vector& get_best_validation_errors() const { return best_validation_errors_; }

  /// The loss and its gradient, with the ridge and solver of the last call to `train`.
  Evaluation evaluate(const Vector& parameters) override;

 private:
  void accept() override;
  bool should_stop() override { return stalled_step_count_ >= options_.max_stalled_steps; }

  /// Each sets `output_weights_`, `intercept_` and `loss_`, and returns the weighted residual.
  Matrix solve_by_projection(const Matrix& features);
  Matrix solve_by_centered_cholesky(const Matrix& features);

  std::vector<Network> networks_;
  TrainingExamples training_;  ///< In both sets the targets are multiplied by `sqrt_weight`.
  TrainingExamples validation_;
  TrainerOptions options_;
  std::function<void(const TrainingStep&)> on_step_;
  FeatureTape tape_;

  // At the last evaluation.
  Matrix output_weights_;
  Vector intercept_;
  double loss_ = 0.0;
  bool is_ill_conditioned_ = false;

  int step_index_ = 0;
  int stalled_step_count_ = 0;
  std::vector<Network> best_networks_;
  Vector best_validation_errors_;
  double best_validation_loss_ = kInfinity;
};

}  // namespace spanfit::internal

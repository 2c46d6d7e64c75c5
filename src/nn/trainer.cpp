#include "nn/trainer.h"

#include "core/linalg/ridge_system.h"
#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "nn/matrix_ops.h"

namespace spanfit::internal {
namespace {

Matrix apply_example_weights(Matrix rows, const TrainingExamples& examples) {
  if (examples.sqrt_weight.size() == 0) return rows;
  return multiply_rows(std::move(rows), examples.sqrt_weight);
}

}  // namespace

NetworkTrainer::NetworkTrainer(std::vector<Network> networks, TrainingExamples training,
                               TrainingExamples validation)
    : networks_(std::move(networks)),
      training_(std::move(training)),
      validation_(std::move(validation)),
      best_networks_(networks_) {
  SPANFIT_ASSERT(training_.targets.cols() == validation_.targets.cols());
  SPANFIT_ASSERT(training_.fixed_features.cols() == validation_.fixed_features.cols());
  for (TrainingExamples* examples : {&training_, &validation_}) {
    SPANFIT_ASSERT(examples->inputs.rows() > 0);
    SPANFIT_ASSERT(examples->targets.rows() == examples->inputs.rows());
    examples->targets = apply_example_weights(std::move(examples->targets), *examples);
  }
}

void NetworkTrainer::train(const TrainerOptions& options,
                           std::function<void(const TrainingStep&)> on_step) {
  SPANFIT_ASSERT(options.max_steps >= 0 && options.max_stalled_steps > 0);
  options_ = options;
  on_step_ = std::move(on_step);
  step_index_ = 0;
  stalled_step_count_ = 0;
  const Minimum minimum = minimize_lbfgs(
      *this, pack_parameters(networks_),
      {.max_iterations = options.max_steps, .max_step = options.max_parameter_change});
  unpack_parameters(minimum.theta.data(), networks_);
  const int step_count = step_index_ - 1;
  if (should_stop()) {
    log_decision("train_network", "stalled_steps", stalled_step_count_, options.max_stalled_steps,
                 "early stopping");
  } else {
    log_decision("train_network", "steps", step_count, options.max_steps,
                 step_count < options.max_steps ? "converged" : "reached the step limit");
  }
  log_step("train_network", "best validation_loss = {:.4g} after {} steps with ridge = {:.4g}",
           best_validation_loss_, step_count, options.ridge);
}

Matrix NetworkTrainer::compute_training_features() const {
  return compute_features(networks_, training_.inputs, training_.fixed_features);
}

Matrix NetworkTrainer::solve_by_projection(const Matrix& features) {
  const Matrix weighted = apply_example_weights(features, training_);
  const Matrix& targets = training_.targets;
  const Index feature_count = weighted.cols();
  const auto fill_tile = [&](Index begin, Tile& tile) {
    map_columns(tile, 0, feature_count) = weighted.middleRows(begin, tile.rows());
    map_columns(tile, feature_count, targets.cols()) = targets.middleRows(begin, tile.rows());
  };
  const RowSource rows{weighted.rows(), feature_count, targets.cols(), fill_tile};
  const Block block{rows, feature_count, Vector::Constant(feature_count, options_.ridge)};
  Projection<double> projection = project<double>(block, output_weights_, 0.0, is_ill_conditioned_);
  is_ill_conditioned_ = projection.ill_conditioned;
  output_weights_ = std::move(projection.coef);
  intercept_ = Vector::Zero(targets.cols());
  loss_ = projection.cost;
  Matrix residual = weighted * output_weights_;
  residual -= targets;
  return residual;
}

Matrix NetworkTrainer::solve_by_centered_cholesky(const Matrix& features) {
  SPANFIT_ASSERT(training_.sqrt_weight.size() == 0);
  const Matrix& targets = training_.targets;
  const auto example_count = static_cast<double>(features.rows());
  const Vector feature_mean = sum_columns(features) / example_count;
  const Vector target_mean = sum_columns(targets) / example_count;
  const Matrix centered = shift_columns(features, -feature_mean);
  output_weights_ = RidgeSystem(compute_upper_gram(centered), options_.ridge)
                        .solve(centered.transpose() * targets);
  intercept_ = target_mean - Vector(output_weights_.transpose() * feature_mean);
  Matrix residual = centered * output_weights_;
  residual -= targets;
  residual = shift_columns(std::move(residual), target_mean);
  loss_ = residual.squaredNorm() + options_.ridge * output_weights_.squaredNorm();
  return residual;
}

Evaluation NetworkTrainer::evaluate(const Vector& parameters) {
  check_cancellation();
  unpack_parameters(parameters.data(), networks_);
  const Matrix& features = tape_.run_forward(networks_, training_.inputs, training_.fixed_features);
  Matrix residual = options_.solver == OutputSolver::kProjection
                        ? solve_by_projection(features)
                        : solve_by_centered_cholesky(features);
  Evaluation evaluation = Evaluation::zero(parameters.size(), false);
  evaluation.cost = std::isfinite(loss_) ? loss_ : kInfinity;
  if (!std::isfinite(loss_)) return evaluation;
  // The output weights are optimal, so their dependence on θ does not enter the gradient.
  const Matrix network_weights = output_weights_.topRows(count_network_outputs(networks_));
  residual = apply_example_weights(std::move(residual), training_);
  tape_.run_backward(networks_, 2.0 * residual * network_weights.transpose(),
                     evaluation.gradient.data());
  return evaluation;
}

void NetworkTrainer::accept() {
  const Matrix features =
      compute_features(networks_, validation_.inputs, validation_.fixed_features);
  Matrix residual =
      apply_example_weights(shift_columns(features * output_weights_, intercept_), validation_);
  residual -= validation_.targets;
  Vector errors = compute_squared_row_norms(residual);
  const TrainingStep step{step_index_++, loss_ / static_cast<double>(training_.inputs.rows()),
                          errors.mean()};
  if (on_step_) on_step_(step);
  ++stalled_step_count_;
  if (step.validation_loss < best_validation_loss_) {
    stalled_step_count_ = 0;
    best_validation_loss_ = step.validation_loss;
    best_validation_errors_ = std::move(errors);
    best_networks_ = networks_;
  } else if (best_validation_errors_.size() == 0) {
    best_validation_errors_ = std::move(errors);  // The initial loss is not finite.
  }
}

}  // namespace spanfit::internal

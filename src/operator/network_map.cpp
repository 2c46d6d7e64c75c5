#include "operator/network_map.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "core/runtime/progress.h"
#include "nn/trainer.h"

namespace spanfit::internal {
namespace {

/// The default width is the number of training pairs over this, within the two limits. The time of
/// a step is quadratic in the width.
constexpr Index kPairsPerHiddenUnit = 8;
constexpr Index kMinDefaultMapWidth = 16;
constexpr Index kMaxDefaultMapWidth = 128;
/// A round is stalled unless it multiplies the validation loss by less than this.
constexpr double kMaxRoundLossRatio = 0.97;
constexpr int kMaxStalledRounds = 3;
/// The smallest ridge for which Cholesky is reliable, relative to the trace of the Gram matrix.
constexpr double kMinRelativeRidge = 1e-12;
/// The network's inputs have unit norm, so a larger change of a weight would saturate its unit.
constexpr double kMaxWeightChange = 0.5;

/// The linear part of the map, whose residual the network fits.
struct LinearResidual {
  RidgeRegression linear_map;
  /// inputs · skip_transform are extra features of the output layer, which can thus correct the
  /// linear map. No columns for Mapping::kNetwork.
  Matrix skip_transform;

  LinearResidual(RidgeRegression map, const Matrix& inputs, Mapping mapping)
      : linear_map(std::move(map)), skip_transform(inputs.cols(), 0) {
    if (mapping == Mapping::kNetwork) {
      linear_map.weights.setZero();
    } else {
      skip_transform = make_identity(inputs.cols());
      skip_transform /= compute_rms_row_norm(inputs);
    }
  }

  TrainingExamples make_examples(const CoefficientPairs& pairs) const {
    Matrix targets = pairs.outputs;
    targets -= linear_map.predict(pairs.inputs);
    return {pairs.inputs, pairs.inputs * skip_transform, std::move(targets)};
  }
};

Network make_map_network(Index input_count, Index pair_count, const OperatorOptions& options) {
  std::vector<Index> widths(options.hidden.begin(), options.hidden.end());
  if (widths.empty()) {
    widths = {
        std::clamp(pair_count / kPairsPerHiddenUnit, kMinDefaultMapWidth, kMaxDefaultMapWidth)};
  }
  std::mt19937_64 random(options.seed);
  Network network;
  for (const Index width : widths) {
    Layer layer = make_random_layer(input_count, width, Activation::kTanh, random);
    // The first layer's input has unit norm rather than unit entries, so its weights span ±1.
    if (network.layers.empty()) {
      const double gain = std::sqrt(static_cast<double>(input_count));
      for (double& weight : layer.weight.data) weight *= gain;
      for (double& bias : layer.bias) bias *= gain;
    }
    network.layers.push_back(std::move(layer));
    input_count = width;
  }
  return network;
}

/// A network in training, whose inputs are (coefficients − mean) · input_transform, normalised.
class MapCandidate {
 public:
  MapCandidate(const TrainingExamples& training, const TrainingExamples& validation,
               const Matrix& input_transform, const OperatorOptions& options)
      : input_mean_(sum_columns(training.inputs) / static_cast<double>(training.inputs.rows())),
        input_transform_(input_transform /
                         compute_rms_row_norm(center_inputs(training) * input_transform)),
        target_scale_(compute_rms_row_norm(training.targets)),
        targets_(training.targets / target_scale_),
        trainer_({make_map_network(input_transform.cols(), targets_.rows(), options)},
                 normalize_examples(training), normalize_examples(validation)) {}

  double get_validation_loss() const { return trainer_.get_best_validation_loss(); }

  /// Chooses the ridge by cross-validation, and takes up to `step_count` steps with it.
  void train_round(int step_count, Index& progress_count) {
    const CoefficientPairs output_layer{trainer_.compute_training_features(), targets_};
    const double ridge = std::max(fit_ridge_regression(output_layer, true).ridge,
                                  kMinRelativeRidge * output_layer.inputs.squaredNorm());
    trainer_.train({.max_steps = step_count,
                    .max_parameter_change = kMaxWeightChange,
                    .ridge = ridge,
                    .solver = OutputSolver::kCenteredCholesky},
                   [&](const TrainingStep& step) {
                     report_progress(progress_count++,
                                     step.validation_loss * square(target_scale_));
                   });
  }

  /// The best iterate, with the input normalisation folded into its first layer.
  HiddenLayerFit make_result(int step_count) const {
    HiddenLayerFit fit{trainer_.get_best_networks().front(),
                       square(target_scale_) * trainer_.get_best_validation_errors(), step_count};
    Layer& first_layer = fit.network.layers.front();
    const Matrix weight = to_matrix(first_layer.weight) * transpose_matrix(input_transform_);
    const Vector shift = weight * input_mean_;
    first_layer.weight = to_array(weight);
    for (Index j = 0; j < shift.size(); ++j) first_layer.bias[j] -= shift(j);
    return fit;
  }

 private:
  Matrix center_inputs(const TrainingExamples& examples) const {
    return shift_columns(examples.inputs, -input_mean_);
  }

  TrainingExamples normalize_examples(const TrainingExamples& examples) const {
    return {center_inputs(examples) * input_transform_, examples.fixed_features,
            examples.targets / target_scale_};
  }

  Vector input_mean_;
  Matrix input_transform_;
  double target_scale_;
  Matrix targets_;  ///< Of the training pairs, divided by `target_scale_`.
  NetworkTrainer trainer_;
};

}  // namespace

HiddenLayerFit train_map_network(const PairSplit& split, const RidgeRegression& linear_map,
                                 const OperatorOptions& options) {
  const LinearResidual residual(linear_map, split.training.inputs, options.mapping);
  const TrainingExamples training = residual.make_examples(split.training);
  const TrainingExamples validation = residual.make_examples(split.validation);
  // The nonlinearity often depends on the same few combinations of inputs as the linear map. If
  // there is no linear part, as for a square, the raw inputs are better. Each gets one round.
  MapCandidate projected(training, validation, linear_map.weights, options);
  MapCandidate raw(training, validation, make_identity(training.inputs.cols()), options);
  Index progress_count = 0;
  int step_count = std::min(kStepsPerRound, options.max_steps);
  projected.train_round(step_count, progress_count);
  raw.train_round(step_count, progress_count);
  const bool uses_projection = projected.get_validation_loss() < raw.get_validation_loss();
  log_decision("project_network_inputs", "validation_loss", projected.get_validation_loss(),
               raw.get_validation_loss(), uses_projection ? "accepted" : "rejected");
  MapCandidate& candidate = uses_projection ? projected : raw;

  int stalled_round_count = 0;
  while (stalled_round_count < kMaxStalledRounds && step_count < options.max_steps) {
    const double threshold = kMaxRoundLossRatio * candidate.get_validation_loss();
    const int round_steps = std::min(kStepsPerRound, options.max_steps - step_count);
    candidate.train_round(round_steps, progress_count);
    step_count += round_steps;
    const bool has_improved = candidate.get_validation_loss() < threshold;
    stalled_round_count = has_improved ? 0 : stalled_round_count + 1;
    log_decision("training_round", "validation_loss", candidate.get_validation_loss(), threshold,
                 has_improved ? "improved" : "stalled");
  }
  if (stalled_round_count == kMaxStalledRounds) {
    log_decision("train_map", "stalled_rounds", stalled_round_count, kMaxStalledRounds,
                 "early stopping");
  } else {
    log_decision("train_map", "steps", step_count, options.max_steps, "reached max_steps");
  }
  return candidate.make_result(step_count);
}

CoefficientMap solve_map_output_layer(Network network, const CoefficientPairs& pairs,
                                      const RidgeRegression& linear_map, Mapping mapping) {
  const LinearResidual residual(linear_map, pairs.inputs, mapping);
  const TrainingExamples examples = residual.make_examples(pairs);
  const RidgeRegression output_layer = fit_ridge_regression(
      {compute_features({network}, pairs.inputs, examples.fixed_features), examples.targets}, true);
  log_step("output_layer", "{} pairs, ridge = {:.4g} (cross-validated)", pairs.count_pairs(),
           output_layer.ridge);
  const Matrix weights = transpose_matrix(output_layer.weights);
  const Index skip_count = examples.fixed_features.cols();
  const Index width = weights.cols() - skip_count;
  network.layers.push_back({.activation = Activation::kLinear,
                            .weight = to_array(Matrix(weights.middleCols(0, width))),
                            .bias = to_std(output_layer.intercept)});
  Matrix linear = transpose_matrix(residual.linear_map.weights);
  if (skip_count > 0) {
    // `skip_transform` is a multiple of the identity, so it needs no transposition.
    linear += Matrix(Matrix(weights.middleCols(width, skip_count)) * residual.skip_transform);
  }
  return {to_array(linear), to_std(linear_map.intercept), std::move(network)};
}

}  // namespace spanfit::internal

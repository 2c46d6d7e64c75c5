#include "encoder/training.h"

#include "core/linalg/ridge_system.h"
#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "core/runtime/progress.h"
#include "encoder/initialization.h"
#include "nn/validation_split.h"

namespace spanfit::internal {
namespace {

constexpr double kWidthGrowthFactor = 1.6;
constexpr double kMaxAdaptiveWidth = 1600.0;
constexpr double kMaxFeatureMatrixEntries = 1 << 26;
/// Above this width a gradient step takes seconds, and adding fixed features gains more per second.
constexpr Index kMaxTrainedWidth = 400;

constexpr ValidationOptions kPointValidation{.fraction = 1.0 / 8, .max_example_count = 8192};
constexpr int kMaxStalledHiddenSteps = 25;
/// Bounds the output weights, and with them the curvature of the loss.
constexpr double kOutputRidgePerPoint = 1e-10;

TrainingExamples select_examples(const TrainingFamily& family, const Matrix& targets,
                                 const std::vector<Index>& rows) {
  const Vector weight = extract_rows(family.point_weight, rows);
  return {extract_rows(family.points, rows), Matrix::Ones(std::ssize(rows), 1),
          extract_rows(targets, rows), weight.cwiseSqrt()};
}

Index round_down_to_even(double width) { return 2 * static_cast<Index>(0.5 * width); }

}  // namespace

void EncoderTraining::record_error(double relative_mse) {
  std::vector<double>& history = encoder.summary.history;
  history.push_back(relative_mse * square(family.value_scale));
  report_progress(std::ssize(history), history.back());
}

void EncoderTraining::record_step(double relative_mse) {
  ++encoder.summary.steps;
  record_error(relative_mse);
}

void EncoderTraining::set_final_error(double relative_mse) {
  encoder.summary.mse = relative_mse * square(family.value_scale);
  encoder.summary.relative_error = std::sqrt(relative_mse);
}

std::vector<Index> EncoderTraining::list_widths(double max_span_dim) const {
  if (!encoder.networks.empty() || !has_adaptive_width(options)) return {0};
  const Index dim = family.points.cols();
  const Index lattice_dim = std::min(dim, kMaxSineLatticeDim);
  // A Fourier extension needs this many features for each dimension of its span on the domain.
  const double redundancy = std::pow(get_period_ratio(lattice_dim), lattice_dim);
  const double functions_per_output =
      static_cast<double>(options.n_basis) / static_cast<double>(family.output_count);
  const double max_width = std::min(
      {max_span_dim * redundancy, dim > kMaxSineLatticeDim ? kMaxTrainedWidth : kMaxAdaptiveWidth,
       kMaxFeatureMatrixEntries / static_cast<double>(family.points.rows())});
  // Widths are even, since sines and cosines come in pairs.
  std::vector<Index> widths{
      round_down_to_even(2.0 * std::max(14.0, 0.7 * redundancy * functions_per_output))};
  while (static_cast<double>(widths.back() + 2) < max_width) {
    widths.push_back(round_down_to_even(
        std::min(max_width, kWidthGrowthFactor * static_cast<double>(widths.back()))));
  }
  return widths;
}

std::vector<Network> EncoderTraining::make_networks(Index width) {
  if (width == 0 && !encoder.networks.empty()) return encoder.networks;
  return make_initial_networks(options, family.points, width, random);
}

bool EncoderTraining::can_train_hidden_layers() const {
  if (options.epochs == 0) {
    log_step("train_hidden_layers", "skipped, since epochs = 0");
    return false;
  }
  const Index width = count_network_outputs(encoder.networks);
  if (!options.hidden.empty() || width <= kMaxTrainedWidth) return true;
  log_decision("train_hidden_layers", "width", static_cast<double>(width), kMaxTrainedWidth,
               "skipped");
  return false;
}

std::vector<Network> EncoderTraining::train_hidden_layers(const TrainingFamily& subset,
                                                          const Matrix& targets,
                                                          double error_offset, double error_scale) {
  SPANFIT_ASSERT(targets.rows() == subset.points.rows());
  const ValidationSplit split =
      split_for_validation(subset.points.rows(), kPointValidation, &random);
  if (split.validation.empty()) {
    log_step("train_hidden_layers", "skipped, since {} points leave none for validation",
             subset.points.rows());
    return encoder.networks;
  }
  NetworkTrainer trainer(encoder.networks, select_examples(subset, targets, split.training),
                         select_examples(subset, targets, split.validation));
  const TrainerOptions trainer_options{
      .max_steps = options.epochs.value_or(kDefaultEncoderEpochs),
      .max_parameter_change = 1.0,
      .ridge = kOutputRidgePerPoint * static_cast<double>(split.training.size()),
      .solver = OutputSolver::kProjection,
      .max_stalled_steps = kMaxStalledHiddenSteps};
  trainer.train(trainer_options, [&](const TrainingStep& step) {
    if (step.index > 0) record_step(error_offset + error_scale * step.training_loss);
  });
  return trainer.get_best_networks();
}

Vector EncoderTraining::set_output_layer(const FeatureModes& modes, const Matrix& modal_weights,
                                         double mean_scale) {
  const BasisAndMean functions = split_mean(modal_weights, family.output_count, options.mean);
  const OrthonormalBasis basis =
      complete_orthonormal_basis(functions.basis, family.output_count, options.n_basis);
  // Converts a unit norm over the weighted points to a unit L2 norm over the domain.
  const double norm_scale = std::sqrt(family.point_weight.sum() / encoder.volume);
  const auto to_feature_weights = [&](double scale, const Matrix& weights) {
    return to_array(Matrix(scale * modes.weights * weights));
  };
  encoder.output = to_feature_weights(norm_scale, basis.modal_weights);
  encoder.mean = options.mean ? to_feature_weights(family.value_scale * mean_scale, functions.mean)
                              : Array<double>();
  if (basis.norms.size() < options.n_basis) {
    encoder.summary.notes.push_back(
        fmt::format("n_basis = {}, but the features span only {} dimensions on these points.",
                    options.n_basis, basis.norms.size()));
  }
  // Modes of small singular value are orthonormal to only a few digits. Cholesky QR corrects that,
  // and keeps the order of the functions.
  update_gram();
  const RidgeSystem gram(to_matrix(encoder.gram), 0.0);
  if (gram.is_factorized()) {
    encoder.output = to_array(combine_functions(to_matrix(encoder.output), gram.invert_factor()));
  }
  return family.value_scale / norm_scale * basis.norms;
}

void EncoderTraining::update_gram() {
  Matrix basis = sample_functions(compute_encoder_features(encoder.networks, family.points),
                                  to_matrix(encoder.output), family.output_count);
  // `family.sqrt_weight` is not used, since it is zero where a value is missing.
  for (Index i = 0; i < basis.cols(); ++i) {
    basis.col(i) *= std::sqrt(family.point_weight(i / family.output_count));
  }
  const double cell_volume = encoder.volume / family.point_weight.sum();
  encoder.gram = to_array(Matrix(cell_volume * basis * basis.transpose()));
}

}  // namespace spanfit::internal

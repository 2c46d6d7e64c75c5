// The standard function-encoder training: Adam on every weight, with the loss evaluated at the
// least-squares coefficients.
#include <algorithm>

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "encoder/function_fit.h"
#include "encoder/training.h"

namespace spanfit::internal {
namespace {

/// Untrained basis functions are nearly dependent, so without a ridge the gradient is unbounded.
constexpr double kAdamRidgePerSample = 1e-6;
constexpr double kAdamEpsilon = 1e-8;

// Both return the squared error of a batch, and write its gradient with respect to `functions`,
// which are weighted and stored by sample.

double compute_shared_batch_loss(const TrainingFamily& batch, const Matrix& functions,
                                 bool has_mean, Matrix& gradient) {
  const Index basis_size = functions.rows() - (has_mean ? 1 : 0);
  const Matrix basis = functions.topRows(basis_size);
  Matrix residual = batch.values;
  if (has_mean) {
    const Vector mean = functions.row(basis_size);
    for (Index j = 0; j < residual.cols(); ++j) residual.col(j) -= mean;
  }
  const RidgeSystem system(basis * basis.transpose(),
                           kAdamRidgePerSample * static_cast<double>(basis.cols()));
  const Matrix basis_coef = system.solve(basis) * residual;
  residual.noalias() -= basis.transpose() * basis_coef;
  Matrix coef = Matrix::Ones(functions.rows(), residual.cols());
  coef.block(0, 0, basis_size, coef.cols()) = basis_coef;
  gradient = -2.0 * coef * residual.transpose();
  return residual.squaredNorm();
}

double compute_ragged_batch_loss(const TrainingFamily& batch, const Matrix& functions,
                                 bool has_mean, Matrix& gradient) {
  gradient.resize(functions.rows(), functions.cols());
  double loss = 0.0;
  for (Index f = 0; f < batch.count_functions(); ++f) {
    const Index first = batch.offsets[f];
    const Index count = batch.offsets[f + 1] - first;
    const FunctionFit fit(functions.middleCols(first, count),
                          batch.values.col(0).segment(first, count), has_mean,
                          kAdamRidgePerSample * static_cast<double>(count));
    for (Index i = 0; i < count; ++i) gradient.col(first + i) = -2.0 * fit.residual(i) * fit.coef;
    loss += fit.residual.squaredNorm();
  }
  return loss;
}

/// With separate networks, each function has non-zero weights for its own network only.
Matrix make_random_output_weights(const FunctionEncoder& encoder, Index function_count,
                                  std::mt19937_64& random) {
  const Index network_count = std::ssize(encoder.networks);
  const Index constant_row = count_network_outputs(encoder.networks);
  const Index width = constant_row / network_count;
  const Layer layer =
      make_random_layer(width, function_count * encoder.n_outputs, Activation::kLinear, random);
  Matrix weights = Matrix::Zero(constant_row + 1, layer.weight.rows);
  for (Index j = 0; j < weights.cols(); ++j) {
    std::copy_n(&layer.weight(j), width, &weights(j % function_count % network_count * width, j));
    weights(constant_row, j) = layer.bias[j];
  }
  return weights;
}

/// On a shared grid the loss depends on the values Y only through Y Yᵀ, so its triangular factor
/// can replace any number of functions.
TrainingFamily compress_family(TrainingFamily family) {
  SPANFIT_ASSERT(family.is_shared() && family.values.cols() >= family.values.rows());
  Matrix transposed = transpose_matrix(family.values);
  triangularize(transposed, transposed.cols());
  family.values = transpose_matrix(transposed.topRows(transposed.cols()));
  return family;
}

class AdamTrainer {
 public:
  explicit AdamTrainer(EncoderTraining& training)
      : training_(training), options_(training.options), encoder_(training.encoder) {
    if (encoder_.networks.empty()) encoder_.networks = training.make_networks(0);
    const bool is_resumed = !encoder_.output.empty();
    has_mean_ = is_resumed ? !encoder_.mean.empty() : options_.mean;
    if (is_resumed) {
      output_weights_ = append_mean(
          {to_matrix(encoder_.output), to_matrix(encoder_.mean) / training.family.value_scale},
          encoder_.n_outputs);
    } else {
      output_weights_ = make_random_output_weights(encoder_, options_.n_basis + (has_mean_ ? 1 : 0),
                                                   training.random);
    }
    initial_output_weights_ = output_weights_;
    const Vector hidden_parameters = pack_parameters(encoder_.networks);
    parameters_.resize(hidden_parameters.size() + output_weights_.size());
    std::copy_n(
        output_weights_.data(), output_weights_.size(),
        std::copy_n(hidden_parameters.data(), hidden_parameters.size(), parameters_.data()));
  }

  void run() {
    const TrainingFamily& family = training_.family;
    const Index function_count = family.count_functions();
    const Index batch_size =
        std::min<Index>(options_.batch_size.value_or(function_count), function_count);
    const bool is_full_batch = batch_size == function_count;
    const bool is_compressed =
        is_full_batch && family.is_shared() && !has_mean_ && function_count > family.values.rows();
    const TrainingFamily compressed = is_compressed ? compress_family(family) : TrainingFamily();
    std::vector<Index> order = make_strided_indices(0, function_count, 1);
    const int epoch_count = options_.epochs.value_or(kDefaultEncoderEpochs);
    for (int epoch = 0; epoch < epoch_count; ++epoch) {
      const double loss = is_full_batch ? take_step(is_compressed ? compressed : family,
                                                    family.count_samples(), epoch)
                                        : run_minibatch_epoch(order, batch_size, epoch);
      training_.record_step(loss / family.count_samples());
    }
    log_step("adam", "stopped after epochs = {}, with batch_size = {} and learning_rate = {:.4g}",
             epoch_count, batch_size, options_.learning_rate);
    const BasisAndMean weights = split_mean(output_weights_, encoder_.n_outputs, has_mean_);
    encoder_.output = to_array(weights.basis);
    encoder_.mean = to_array(Matrix(family.value_scale * weights.mean));
  }

 private:
  double run_minibatch_epoch(std::vector<Index>& order, Index batch_size, int epoch) {
    std::ranges::shuffle(order, training_.random);
    double loss = 0.0;
    for (Index first = 0; first < std::ssize(order); first += batch_size) {
      const Index end = std::min<Index>(std::ssize(order), first + batch_size);
      const TrainingFamily batch =
          select_functions(training_.family, {order.begin() + first, order.begin() + end});
      loss += take_step(batch, batch.count_samples(), epoch);
    }
    return loss;
  }

  /// Adds the gradient of gram_penalty · mean((G − I)²) with respect to `functions`.
  void add_gram_penalty_gradient(const TrainingFamily& batch, const Matrix& functions,
                                 Matrix& gradient) const {
    const Index basis_size = functions.rows() - (has_mean_ ? 1 : 0);
    const Matrix basis = functions.topRows(basis_size);
    const double cell_volume = encoder_.volume / batch.point_weight.sum();
    Matrix deviation = cell_volume * basis * basis.transpose();
    deviation -= make_identity(basis_size);
    deviation *= 4.0 * cell_volume * options_.gram_penalty /
                 static_cast<double>(basis_size * basis_size) / square(batch.value_scale);
    gradient.block(0, 0, basis_size, gradient.cols()).noalias() += deviation * basis;
  }

  /// Updates the parameters once. Returns the batch's squared error before the update.
  double take_step(const TrainingFamily& batch, double sample_count, int epoch) {
    check_cancellation();
    const Matrix& features =
        tape_.run_forward(encoder_.networks, batch.points, Matrix::Ones(batch.points.rows(), 1));
    const Matrix functions = multiply_columns(
        sample_functions(features, output_weights_, batch.output_count), batch.sqrt_weight);
    Matrix function_gradient;
    const auto compute_loss =
        batch.is_shared() ? compute_shared_batch_loss : compute_ragged_batch_loss;
    const double loss = compute_loss(batch, functions, has_mean_, function_gradient);
    require(std::isfinite(loss), "training diverged in epoch {}; reduce learning_rate = {}", epoch,
            options_.learning_rate);
    function_gradient /= sample_count;
    if (options_.gram_penalty > 0.0 && epoch < options_.penalty_epochs.value_or(epoch + 1)) {
      add_gram_penalty_gradient(batch, functions, function_gradient);
    }
    const Matrix by_point = reshape_by_point(
        multiply_columns(std::move(function_gradient), batch.sqrt_weight), batch.output_count);
    const Matrix output_gradient = features.transpose() * by_point;
    const Index hidden_count = parameters_.size() - output_weights_.size();
    gradient_.resize(parameters_.size());
    for (Index i = 0; i < output_gradient.size(); ++i) {
      gradient_(hidden_count + i) = initial_output_weights_(i) != 0.0 ? output_gradient(i) : 0.0;
    }
    tape_.run_backward(encoder_.networks, by_point * output_weights_.transpose(), gradient_.data());
    updater_.step(parameters_, gradient_, options_.learning_rate, kAdamEpsilon);
    unpack_parameters(parameters_.data(), encoder_.networks);
    std::copy_n(parameters_.data() + hidden_count, output_weights_.size(), output_weights_.data());
    return loss;
  }

  EncoderTraining& training_;
  const EncoderOptions& options_;
  FunctionEncoder& encoder_;
  bool has_mean_ = false;
  Matrix output_weights_;          ///< Any mean is the last function.
  Matrix initial_output_weights_;  ///< Its zeros are structural, and are not trained.
  Vector parameters_;              ///< Those of the networks, and then the output weights.
  Vector gradient_;
  FeatureTape tape_;
  AdamUpdater updater_;
};

}  // namespace

void train_with_adam(EncoderTraining& training) { AdamTrainer(training).run(); }

}  // namespace spanfit::internal

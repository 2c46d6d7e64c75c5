// Chooses the training method and, given a tolerance, the size of the basis.
#include "encoder/fit_encoder.h"

#include "core/runtime/check.h"
#include "core/runtime/exchange.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "encoder/function_fit.h"
#include "encoder/initialization.h"
#include "encoder/principal_axes.h"
#include "encoder/training.h"
#include "encoder/validation.h"

namespace spanfit::internal {
namespace {

/// A tolerance that needs more basis functions than this is usually below the noise level.
constexpr Index kMaxBasisSizeForTolerance = 128;
/// The relative noise variance assumed while the training functions are first encoded.
constexpr double kInitialRelativeMse = 1e-4;
constexpr double kMeanRidgePerSample = 1e-12;

bool is_trainable_basis(BasisKind kind) {
  return kind == BasisKind::kNetwork || kind == BasisKind::kSeparate;
}

void validate_resumed_encoder(const FunctionEncoder& encoder, const Functions& functions,
                              const EncoderOptions& options) {
  require(encoder.dim() == functions.x.cols && encoder.n_outputs == functions.outputs(),
          "the encoder to resume maps {} coordinates to {} outputs, but the functions map {} to {}",
          encoder.dim(), encoder.n_outputs, functions.x.cols, functions.outputs());
  require(encoder.networks.at(0).layers.at(0).activation <= Activation::kRelu,
          "a fixed basis has no training to resume");
  require(options.training != Training::kAdam || options.tolerance ||
              encoder.n_basis() == options.n_basis,
          "n_basis is {}, but Adam resumes the encoder's {} functions; trim it first",
          options.n_basis, encoder.n_basis());
}

FunctionEncoder make_untrained_encoder(const Functions& functions, const EncoderOptions& options) {
  FunctionEncoder encoder;
  encoder.n_outputs = functions.outputs();
  set_encoder_domain(functions, encoder);
  encoder.summary.input_range = {-1.0, 1.0};
  if (options.training == Training::kAdam && is_trainable_basis(options.basis)) {
    // Adam's initial weights and default learning rate assume inputs on [0, 2π].
    encoder.summary.input_range = {0.0, 2.0 * kPi};
    for (Index axis = 0; axis < encoder.dim(); ++axis) {
      encoder.centre[axis] -= encoder.half_width[axis];
      encoder.half_width[axis] /= kPi;
    }
  }
  return encoder;
}

/// The least-squares fit of the features to all samples: (features, outputs).
Array<double> fit_mean_function(const TrainingFamily& family, const FunctionEncoder& encoder) {
  const Matrix features =
      transpose_matrix(compute_encoder_features(encoder.networks, family.points));
  const Matrix mean_values = family.compute_mean();
  Array<double> weights(features.rows(), family.output_count);
  for (Index output = 0; output < family.output_count; ++output) {
    const std::vector<Index> samples =
        make_strided_indices(output, features.cols(), family.output_count);
    const FunctionFit fit(multiply_columns(features, extract_rows(family.sqrt_weight, samples)),
                          extract_rows(mean_values, samples), false,
                          kMeanRidgePerSample * family.count_samples());
    for (Index j = 0; j < weights.rows; ++j) weights(j, output) = family.value_scale * fit.coef(j);
  }
  return weights;
}

/// Sets the second moment and the error by encoding the training functions, under an isotropic
/// prior.
void compute_family_statistics(const Functions& functions, EncoderTraining& training) {
  FunctionEncoder& encoder = training.encoder;
  const TrainingFamily& family = training.family;
  encoder.second_moment = encoder.gram;
  const Matrix axes = PrincipalAxes(encoder).combinations;
  const double axis_variance =
      square(family.value_scale) * encoder.volume / static_cast<double>(encoder.n_basis());
  encoder.second_moment = to_array(Matrix(axis_variance * axes * axes.transpose()));
  training.set_final_error(kInitialRelativeMse);

  const Array<double> coef = encoder.encode(functions);
  const Matrix coef_matrix = to_matrix(coef);
  Matrix second_moment = coef_matrix.transpose() * coef_matrix;
  sum_over_ranks(family.ranks, as_span(second_moment));
  second_moment /= static_cast<double>(family.count_functions());
  encoder.second_moment = to_array(second_moment);

  const Array<double> decoded = encoder.decode(coef, functions.x, functions.offsets);
  SPANFIT_ASSERT(std::ssize(decoded.data) == family.values.size());
  const Vector scale = family.sqrt_weight / family.value_scale;
  double squared_error = 0.0;
  for (Index j = 0; j < family.values.cols(); ++j) {
    const Eigen::Map<const Vector> column(&decoded.data[j * scale.size()], scale.size());
    squared_error += (scale.cwiseProduct(column) - family.values.col(j)).squaredNorm();
  }
  training.set_final_error(sum_over_ranks(family.ranks, squared_error) / family.count_samples());
}

/// Fits `options.n_basis` functions, ignoring any tolerance.
void train_encoder(const Functions& functions, const EncoderOptions& options, Ranks* ranks,
                   FunctionEncoder& encoder) {
  EncoderTraining training{options, encoder, make_training_family(functions, encoder, ranks),
                           std::mt19937_64(options.seed)};
  const TrainingFamily& family = training.family;
  log_step("fit_encoder", "{} functions on {}, n_basis = {}, basis = {}, training = {}",
           family.count_functions(), family.is_shared() ? "a shared grid" : "ragged points",
           options.n_basis, to_string(options.basis), to_string(options.training));
  bool has_statistics = false;
  if (!is_trainable_basis(options.basis)) {
    set_fixed_basis(options, family.points, encoder);
    encoder.mean = options.mean ? fit_mean_function(family, encoder) : Array<double>();
  } else if (options.training == Training::kAdam) {
    train_with_adam(training);
  } else if (family.is_shared()) {
    train_on_shared_grid(training);
  } else {
    train_on_ragged_points(training);
    has_statistics = true;
  }
  if (!has_statistics) {
    training.update_gram();
    compute_family_statistics(functions, training);
  }
  encoder.summary.n_functions = get_rank_range(ranks, functions.count()).total;
  encoder.summary.n_features = count_network_outputs(encoder.networks);
  log_step("fit_encoder", "finished with n_features = {}, steps = {}, relative_error = {:.4g}",
           encoder.summary.n_features, encoder.summary.steps, encoder.summary.relative_error);
}

/// The values that must be equal on all ranks.
std::vector<double> serialize_grid(const Functions& functions) {
  std::vector<double> values{static_cast<double>(functions.values.cols)};
  for (const View<double> table : {functions.x, functions.weight}) {
    for (Index i = 0; i < table.rows; ++i) {
      for (Index j = 0; j < table.cols; ++j) values.push_back(table(i, j));
    }
  }
  return values;
}

}  // namespace

FunctionEncoder learn_encoder(const Functions& functions, const EncoderOptions& options,
                              const FunctionEncoder* resume, Ranks* ranks) {
  validate_encoder_options(options);
  validate_function_layout(functions);
  const Index sample_count = functions.x.rows * functions.outputs();
  require(options.n_basis <= sample_count || options.tolerance,
          "n_basis is {}, but a function has only {} values at these points", options.n_basis,
          sample_count);
  if (resume) validate_resumed_encoder(*resume, functions, options);
  FunctionEncoder encoder = resume ? *resume : make_untrained_encoder(functions, options);
  encoder.summary.notes.clear();
  train_encoder(functions, options, ranks, encoder);
  if (!options.tolerance) return encoder;

  const Index max_rank = is_trainable_basis(options.basis)
                             ? std::min(sample_count, encoder.summary.n_functions)
                             : sample_count;
  EncoderOptions larger = options;
  larger.n_basis =
      static_cast<int>(std::min<Index>({2 * options.n_basis, kMaxBasisSizeForTolerance, max_rank}));
  const bool is_too_small = encoder.summary.relative_error > *options.tolerance;
  const bool can_grow = larger.n_basis > options.n_basis && !resume;
  log_decision("basis_size", "relative_error", encoder.summary.relative_error, *options.tolerance,
               !is_too_small ? "reached"
               : can_grow    ? "increasing n_basis"
                             : "not reached, and n_basis cannot increase");
  if (is_too_small && can_grow) return learn_encoder(functions, larger, nullptr, ranks);
  FunctionEncoder trimmed = encoder.trim_to_tolerance(*options.tolerance);
  log_step("basis_size", "trimmed to n_basis = {}, with relative_error = {:.4g}", trimmed.n_basis(),
           trimmed.summary.relative_error);
  return trimmed;
}

}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

FunctionEncoder fit_encoder(const Functions& functions, const EncoderOptions& options,
                            const FunctionEncoder* resume, const Progress& progress) {
  const ExecutionScope execution_scope(options.execution);
  const ProgressScope progress_scope([&](Index step, double mse) {
    if (progress) progress(static_cast<int>(step), mse);
  });
  return learn_encoder(functions, options, resume, nullptr);
}

FunctionEncoder fit_encoder(Ranks& ranks, const Functions& functions, const EncoderOptions& options,
                            const FunctionEncoder* resume) {
  FunctionEncoder encoder;
  ranks.together([&] {
    require(options.training == Training::kSolve, "training adam does not work on several ranks");
    require(functions.is_shared() && is_equal_over_ranks(&ranks, serialize_grid(functions)),
            "on several ranks, the functions must share one grid, with the same weights");
    const ExecutionScope execution_scope(equalize_thread_counts(ranks, options.execution));
    const ProgressScope muted_progress(nullptr);
    encoder = learn_encoder(functions, options, resume, &ranks);
  });
  return encoder;
}

}  // namespace spanfit

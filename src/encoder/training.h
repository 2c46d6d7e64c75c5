// The three ways to train a network basis, and the steps that they share.
#pragma once

#include "encoder/feature_modes.h"
#include "nn/trainer.h"

namespace spanfit::internal {

inline constexpr int kDefaultEncoderEpochs = 200;

/// The state of one fit. Errors are mean squares relative to that of the training values.
struct EncoderTraining {
  const EncoderOptions& options;
  FunctionEncoder& encoder;  ///< The result. It has networks at the start only when resuming.
  TrainingFamily family;
  std::mt19937_64 random;

  /// Appends to `summary.history`, and reports progress.
  void record_error(double relative_mse);
  /// The same, counting one gradient step or epoch.
  void record_step(double relative_mse);
  void set_final_error(double relative_mse);

  /// The hidden-layer widths to try, for a span of at most about `max_span_dim` dimensions. If the
  /// architecture is fixed, the one width 0.
  std::vector<Index> list_widths(double max_span_dim) const;
  /// Initial networks of a width from `list_widths`, or those being resumed.
  std::vector<Network> make_networks(Index width);

  /// Whether gradient steps on the encoder's hidden layers are allowed and affordable.
  bool can_train_hidden_layers() const;
  /// The encoder's networks after training them to span `targets`, which are stored by point on
  /// the points of `subset`. Each step is recorded as error_offset + error_scale · training loss.
  std::vector<Network> train_hidden_layers(const TrainingFamily& subset, const Matrix& targets,
                                           double error_offset, double error_scale);

  /// Sets the encoder's output weights to an orthonormal basis of the functions in `modal_weights`,
  /// and any mean to the last of them times `mean_scale`. Returns the functions' L2 norms.
  Vector set_output_layer(const FeatureModes& modes, const Matrix& modal_weights,
                          double mean_scale);
  /// Sets `encoder.gram` by quadrature on the training points.
  void update_gram();
};

/// Fits the features to the truncated SVD of the training values.
void train_on_shared_grid(EncoderTraining& training);

/// Maximises the probabilistic PCA likelihood. Also sets the Gram matrix, second moment and error.
void train_on_ragged_points(EncoderTraining& training);

/// Runs Adam on every weight, differentiating through the least-squares coefficients.
void train_with_adam(EncoderTraining& training);

}  // namespace spanfit::internal

// The training functions, normalised and laid out for the solvers.
#pragma once

#include "encoder/basis_layout.h"
#include "spanfit/ranks.h"

namespace spanfit::internal {

/// The functions share one grid, or are *ragged*: each has its own points.
struct TrainingFamily {
  Matrix points;  ///< Normalised.
  Index output_count = 1;
  Vector point_weight;  ///< With mean 1.
  Vector sqrt_weight;   ///< For each sample; zero where its value is missing.
  /// Multiplied by `sqrt_weight` and divided by `value_scale`. On a shared grid (samples,
  /// functions); if ragged, the samples of all functions in one column.
  Matrix values;
  /// If ragged, the index of each function's first sample, and then the number of samples.
  std::vector<Index> offsets;
  double value_scale = 1.0;  ///< The root mean square of the caller's values.
  /// Set if `values` holds only this rank's functions. The methods then cover all ranks.
  Ranks* ranks = nullptr;
  Index remote_function_count = 0;

  bool is_shared() const { return offsets.empty(); }
  Index count_functions() const {
    return is_shared() ? values.cols() + remote_function_count : std::ssize(offsets) - 1;
  }
  /// The number of samples with positive weight, over all functions.
  double count_samples() const {
    return static_cast<double>(count_above(sqrt_weight, 0.0) *
                               (values.cols() + remote_function_count));
  }
  /// The mean of the columns of `values`.
  Vector compute_mean() const;
};

/// Sets the encoder's `centre`, `half_width` and `volume` from the points.
void set_encoder_domain(const Functions& functions, FunctionEncoder& encoder);

/// A shared grid with missing values becomes ragged.
TrainingFamily make_training_family(const Functions& functions, const FunctionEncoder& encoder,
                                    Ranks* ranks);

TrainingFamily select_functions(const TrainingFamily& family, const std::vector<Index>& indices);

/// `count` indices from `first` on, `stride` apart.
std::vector<Index> make_strided_indices(Index first, Index count, Index stride);

}  // namespace spanfit::internal

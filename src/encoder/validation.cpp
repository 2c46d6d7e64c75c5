#include "encoder/validation.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/validate.h"

namespace spanfit::internal {
namespace {

constexpr int kMaxBasisSize = 1024;
constexpr int kMaxEncoderLayerWidth = 8192;

void validate_ragged_layout(const Functions& functions) {
  const View<double> x = functions.x;
  const std::vector<Index>& offsets = functions.offsets;
  require(functions.values.rows == x.rows,
          "functions has values at {} points in total, but x has {}", functions.values.rows,
          x.rows);
  require(offsets.size() > 1 && offsets.front() == 0 && offsets.back() == x.rows &&
              std::ranges::is_sorted(offsets),
          "offsets must increase from 0 to the number of points, {}", x.rows);
  for (Index f = 0; f < functions.count(); ++f) {
    require(offsets[f] < offsets[f + 1], "function {} has no samples", f);
    for (Index i = offsets[f]; i < offsets[f + 1]; ++i) {
      for (Index axis = 0; axis < x.cols; ++axis) {
        require(std::isfinite(x(i, axis)), "x of function {} is not finite at its point {}", f,
                i - offsets[f]);
      }
    }
  }
}

}  // namespace

void validate_function_layout(const Functions& functions) {
  require(!functions.x.empty(), "x is empty");
  require(!functions.values.empty(), "functions is empty");
  if (functions.is_shared()) {
    require(functions.values.cols % functions.x.rows == 0,
            "each function has {} values, but x has {} points", functions.values.cols,
            functions.x.rows);
    require_finite(functions.x, "x");
  } else {
    validate_ragged_layout(functions);
  }
  require_weights(functions.weight, "sample_weight", functions.x.rows);
}

void require_not_infinite(double value, Index function_index) {
  require(!std::isinf(value), "function {} has an infinite value; use NaN for a missing value",
          function_index);
}

void require_function_has_samples(bool has_samples, Index function_index) {
  require(has_samples, "function {} has no samples: every value is missing or has zero weight",
          function_index);
}

void validate_encoder_points(const FunctionEncoder& encoder, View<double> x,
                             std::optional<int> derivative_axis) {
  require(x.cols == encoder.dim(), "x has {} coordinates for each point, but the encoder has {}",
          x.cols, encoder.dim());
  const int axis = derivative_axis.value_or(0);
  require(axis >= 0 && axis < encoder.dim(), "axis must be from 0 to {}, got {}", encoder.dim() - 1,
          axis);
  require_finite(x, "x");
}

void validate_encoder_functions(const FunctionEncoder& encoder, const Functions& functions) {
  validate_function_layout(functions);
  validate_encoder_points(encoder, functions.x);
  require(functions.outputs() == encoder.n_outputs,
          "functions has {} outputs at each point, but the encoder has {}", functions.outputs(),
          encoder.n_outputs);
}

void validate_encoder_options(const EncoderOptions& options) {
  require(options.n_basis >= 1 && options.n_basis <= kMaxBasisSize,
          "n_basis must be from 1 to {}, got {}", kMaxBasisSize, options.n_basis);
  require(options.tolerance.value_or(1.0) > 0.0, "tolerance must be positive, got {}",
          options.tolerance.value_or(0.0));
  for (const int width : options.hidden) {
    require(width >= 1 && width <= kMaxEncoderLayerWidth,
            "hidden widths must be from 1 to {}, got {}", kMaxEncoderLayerWidth, width);
  }
  const Activation activation = options.activation.value_or(Activation::kSine);
  require(activation <= Activation::kRelu, "activation must be sine, tanh or relu, got {}",
          to_string(activation));
  require(options.wave_layer >= 0 && options.wave_layer <= kMaxEncoderLayerWidth / 2,
          "wave_layer must be from 0 to {}, got {}", kMaxEncoderLayerWidth / 2, options.wave_layer);
  require(options.epochs.value_or(0) >= 0, "epochs must not be negative, got {}",
          options.epochs.value_or(0));
  require(options.penalty_epochs.value_or(0) >= 0, "penalty_epochs must not be negative, got {}",
          options.penalty_epochs.value_or(0));
  require(options.learning_rate > 0.0 && std::isfinite(options.learning_rate),
          "learning_rate must be positive and finite, got {}", options.learning_rate);
  require(options.batch_size.value_or(1) >= 1, "batch_size must be positive, got {}",
          options.batch_size.value_or(0));
  require(options.gram_penalty >= 0.0 && std::isfinite(options.gram_penalty),
          "gram_penalty must be finite and not negative, got {}", options.gram_penalty);
}

}  // namespace spanfit::internal

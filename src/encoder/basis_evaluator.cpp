#include "encoder/basis_evaluator.h"

#include <algorithm>

#include "core/runtime/parallel.h"

namespace spanfit::internal {

BasisEvaluator::BasisEvaluator(const FunctionEncoder& encoder)
    : encoder_(encoder),
      output_weights_(
          append_mean({to_matrix(encoder.output), to_matrix(encoder.mean)}, encoder.n_outputs)) {}

BasisEvaluator::BasisEvaluator(const FunctionEncoder& encoder, const Matrix& combinations)
    : encoder_(encoder),
      output_weights_(append_mean(
          {combine_functions(to_matrix(encoder.output), combinations), to_matrix(encoder.mean)},
          encoder.n_outputs)) {}

Matrix BasisEvaluator::evaluate(View<double> x, Index first_row, Index row_count,
                                std::optional<int> derivative_axis) const {
  const Index output_count = encoder_.n_outputs;
  Matrix functions(output_weights_.cols() / output_count, row_count * output_count);
  double* destination = functions.data();
  for (Index offset = 0; offset < row_count; offset += kFeatureChunkSize) {
    check_cancellation();
    const Matrix points = normalize_points(encoder_, x, first_row + offset,
                                           std::min(kFeatureChunkSize, row_count - offset));
    const Matrix chunk =
        sample_functions(compute_encoder_features(encoder_.networks, points, derivative_axis),
                         output_weights_, output_count);
    destination = std::copy_n(chunk.data(), chunk.size(), destination);
  }
  if (derivative_axis) functions /= encoder_.half_width[*derivative_axis];
  return functions;
}

}  // namespace spanfit::internal

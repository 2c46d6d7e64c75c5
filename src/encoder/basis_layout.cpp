#include "encoder/basis_layout.h"

#include <algorithm>

#include "core/runtime/check.h"

namespace spanfit::internal {

Matrix normalize_points(const FunctionEncoder& encoder, View<double> x, Index first_row,
                        Index row_count) {
  SPANFIT_ASSERT(x.cols == encoder.dim() && first_row + row_count <= x.rows);
  Matrix points(row_count, x.cols);
  for (Index axis = 0; axis < x.cols; ++axis) {
    const double scale = 1.0 / encoder.half_width[axis];
    for (Index i = 0; i < row_count; ++i) {
      points(i, axis) = scale * (x(first_row + i, axis) - encoder.centre[axis]);
    }
  }
  return points;
}

Matrix compute_encoder_features(const std::vector<Network>& networks, const Matrix& points,
                                std::optional<int> derivative_axis) {
  if (!derivative_axis) return compute_features(networks, points, Matrix::Ones(points.rows(), 1));
  return differentiate_features(networks, points, *derivative_axis, Matrix::Zero(points.rows(), 1));
}

Matrix sample_functions(const Matrix& features, const Matrix& output_weights, Index output_count) {
  SPANFIT_ASSERT(output_weights.cols() % output_count == 0);
  Matrix by_sample = output_weights.transpose() * features.transpose();
  // Resizing to the same number of entries keeps them.
  by_sample.resize(output_weights.cols() / output_count, features.rows() * output_count);
  return by_sample;
}

Matrix reshape_by_point(const Matrix& by_sample, Index output_count) {
  SPANFIT_ASSERT(by_sample.cols() % output_count == 0);
  return copy_to_matrix(
      {by_sample.data(), by_sample.cols() / output_count, by_sample.rows() * output_count});
}

Matrix combine_functions(const Matrix& output_weights, const Matrix& combinations) {
  const Index old_count = combinations.rows();
  const Index new_count = combinations.cols();
  SPANFIT_ASSERT(old_count > 0 && output_weights.cols() % old_count == 0);
  const Index output_count = output_weights.cols() / old_count;
  Matrix combined(output_weights.rows(), output_count * new_count);
  for (Index output = 0; output < output_count; ++output) {
    combined.middleCols(output * new_count, new_count).noalias() =
        output_weights.middleCols(output * old_count, old_count) * combinations;
  }
  return combined;
}

BasisAndMean split_mean(const Matrix& output_weights, Index output_count, bool has_mean) {
  if (!has_mean) return {output_weights, {}};
  const Index function_count = output_weights.cols() / output_count;
  std::vector<Index> basis_columns;
  std::vector<Index> mean_columns;
  for (Index j = 0; j < output_weights.cols(); ++j) {
    (j % function_count == function_count - 1 ? mean_columns : basis_columns).push_back(j);
  }
  return {extract_columns(output_weights, basis_columns),
          extract_columns(output_weights, mean_columns)};
}

Matrix append_mean(const BasisAndMean& weights, Index output_count) {
  if (weights.mean.size() == 0) return weights.basis;
  const Index rows = weights.basis.rows();
  const Index block_size = weights.basis.size() / output_count;
  Matrix joined(rows, weights.basis.cols() + output_count);
  double* destination = joined.data();
  for (Index output = 0; output < output_count; ++output) {
    destination = std::copy_n(weights.basis.data() + output * block_size, block_size, destination);
    destination = std::copy_n(weights.mean.data() + output * rows, rows, destination);
  }
  return joined;
}

}  // namespace spanfit::internal

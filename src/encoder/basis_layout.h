// An encoder's features, and the matrix layouts of its basis functions.
//
// A *sample* is one output at one point, with the output index running fastest. Functions are
// stored by sample, as (functions, samples), or by point, as (points, outputs·functions) with the
// function index running fastest. Output weights are (features, outputs·functions), so
// features × weights is stored by point.
#pragma once

#include "nn/features.h"
#include "nn/matrix_ops.h"
#include "spanfit/encoder.h"

namespace spanfit::internal {

/// (x − centre) / half_width, for `row_count` rows of x from `first_row` on.
Matrix normalize_points(const FunctionEncoder& encoder, View<double> x, Index first_row,
                        Index row_count);

/// The networks' outputs followed by a constant: (points, features). With `derivative_axis`, their
/// derivative along that axis of the normalised points.
Matrix compute_encoder_features(const std::vector<Network>& networks, const Matrix& points,
                                std::optional<int> derivative_axis = {});

/// features × output_weights, stored by sample.
Matrix sample_functions(const Matrix& features, const Matrix& output_weights, Index output_count);

/// Converts functions stored by sample to functions stored by point.
Matrix reshape_by_point(const Matrix& by_sample, Index output_count);

/// Output weights for the linear combinations of functions in the columns of `combinations`.
Matrix combine_functions(const Matrix& output_weights, const Matrix& combinations);

/// Output weights whose last function is the mean, or the two separately.
struct BasisAndMean {
  Matrix basis;
  Matrix mean;  ///< (features, outputs), or empty.
};
BasisAndMean split_mean(const Matrix& output_weights, Index output_count, bool has_mean);
Matrix append_mean(const BasisAndMean& weights, Index output_count);

}  // namespace spanfit::internal

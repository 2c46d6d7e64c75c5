// Evaluates an encoder's basis functions at the caller's points.
#pragma once

#include "encoder/basis_layout.h"

namespace spanfit::internal {

/// The number of points whose features are computed together, so that they stay in the cache.
inline constexpr Index kFeatureChunkSize = 512;

class BasisEvaluator {
 public:
  explicit BasisEvaluator(const FunctionEncoder& encoder);
  /// For the combinations of the basis functions in the columns of `combinations`.
  BasisEvaluator(const FunctionEncoder& encoder, const Matrix& combinations);

  bool has_mean() const { return !encoder_.mean.empty(); }
  Index get_basis_size() const {
    return output_weights_.cols() / encoder_.n_outputs - (has_mean() ? 1 : 0);
  }
  /// The multiply-adds for this many points, counting 30 for each feature.
  double estimate_work(Index point_count) const {
    return static_cast<double>(point_count * output_weights_.rows() *
                               (30 + output_weights_.cols()));
  }

  /// (functions, samples) at `row_count` rows of x from `first_row` on. Any mean is the last row.
  Matrix evaluate(View<double> x, Index first_row, Index row_count,
                  std::optional<int> derivative_axis = {}) const;

 private:
  const FunctionEncoder& encoder_;
  Matrix output_weights_;
};

}  // namespace spanfit::internal

#pragma once

#include <random>

#include "core/linalg/types.h"

namespace spanfit::internal {

/// Every real and imaginary part is uniform in [−1, 1).
template <class Scalar>
MatrixOf<Scalar> make_random_matrix(Index rows, Index cols, std::mt19937_64& random) {
  MatrixOf<Scalar> matrix(rows, cols);
  std::uniform_real_distribution<double> distribution(-1.0, 1.0);
  std::generate_n(reinterpret_cast<double*>(matrix.data()), kParts<Scalar> * matrix.size(),
                  [&] { return distribution(random); });
  return matrix;
}

}  // namespace spanfit::internal

#include "encoder/principal_components.h"

#include "core/linalg/factorize.h"
#include "core/runtime/exchange.h"
#include "core/runtime/parallel.h"
#include "core/varpro/reduction.h"
#include "nn/matrix_ops.h"

namespace spanfit::internal {
namespace {

constexpr int kMaxSubspaceIterations = 8;
constexpr double kSubspaceTolerance = 1e-3;

/// The R factor of a tall matrix whose rows are distributed over ranks.
Matrix compute_distributed_r_factor(const Matrix& tall, Ranks* ranks) {
  const auto fill_tile = [&](Index begin, Tile& tile) {
    map_columns(tile, 0, tall.cols()) = tall.middleRows(begin, tile.rows());
  };
  Matrix factor =
      reduce({tall.rows(), tall.cols(), 0, fill_tile, false, ranks}, ReductionKind::kQr).cross;
  for (Index j = 0; j < factor.cols(); ++j) {
    for (Index i = j + 1; i < factor.rows(); ++i) factor(i, j) = 0.0;
  }
  return factor;
}

/// The singular values of such a matrix, and this rank's rows of its left singular vectors.
/// Vectors whose singular value is round-off are zero.
Decomposition<double> compute_distributed_svd(const Matrix& tall, Ranks* ranks) {
  if (!ranks) return compute_left_singular_vectors(tall);
  constexpr double kMinRelativeSingularValue = 1e-14;
  const Decomposition<double> right =
      compute_left_singular_vectors(transpose_matrix(compute_distributed_r_factor(tall, ranks)));
  const Index rank = count_above(right.values, kMinRelativeSingularValue * right.values(0));
  Decomposition<double> left{right.values, Matrix::Zero(tall.rows(), tall.cols())};
  if (rank == 0) return left;
  const Matrix approximate = multiply_columns(tall * Matrix(right.vectors.leftCols(rank)),
                                              right.values.head(rank).cwiseInverse());
  // Vectors of small singular values have lost orthogonality, which a second QR restores.
  left.vectors.leftCols(rank) = transpose_matrix(solve_upper_adjoint(
      compute_distributed_r_factor(approximate, ranks), transpose_matrix(approximate)));
  return left;
}

/// This rank's rows of a uniform random matrix, which does not depend on the number of ranks.
Matrix make_test_matrix(Index row_count, Index column_count, const RankRange& range,
                        std::mt19937_64& random) {
  std::uniform_real_distribution<double> uniform(-1.0, 1.0);
  Matrix matrix(row_count, column_count);
  for (Index j = 0; j < column_count; ++j) {
    random.discard(range.first);
    for (Index i = 0; i < row_count; ++i) matrix(i, j) = uniform(random);
    random.discard(range.total - range.first - row_count);
  }
  return matrix;
}

}  // namespace

Matrix compute_principal_components(const Matrix& data, Index max_count, std::mt19937_64& random,
                                    Ranks* ranks) {
  const RankRange range = get_rank_range(ranks, data.cols());
  const auto multiply_data = [&](const Matrix& factors) {
    Matrix product = data * factors;
    sum_over_ranks(ranks, as_span(product));
    return product;
  };
  // The subspace is oversampled. If that reaches the full rank, one iteration is exact.
  const Index full_rank = std::min(data.rows(), range.total);
  const Index subspace_size = std::min(full_rank, 2 * max_count + 8);
  Matrix right_vectors = make_test_matrix(data.cols(), subspace_size, range, random);
  const double energy = sum_over_ranks(ranks, data.squaredNorm());
  double residual_energy = kInfinity;
  for (int iteration = 0;; ++iteration) {
    check_cancellation();
    const Matrix left_vectors = compute_left_singular_vectors(multiply_data(right_vectors)).vectors;
    Decomposition<double> svd = compute_distributed_svd(data.transpose() * left_vectors, ranks);
    right_vectors = std::move(svd.vectors);
    const Index rank = std::min(max_count, count_above(svd.values, 1e-12 * svd.values(0)));
    const double previous_energy =
        std::exchange(residual_energy, energy - Vector(svd.values.head(rank)).squaredNorm());
    // The error of singular value number `rank` is proportional to the fourth power of this ratio.
    const double ratio = rank > 0 ? svd.values(subspace_size - 1) / svd.values(rank - 1) : 0.0;
    if (subspace_size == full_rank || square(ratio) < kSubspaceTolerance ||
        previous_energy - residual_energy <= kSubspaceTolerance * residual_energy ||
        iteration == kMaxSubspaceIterations) {
      return multiply_data(right_vectors.leftCols(rank));
    }
  }
}

}  // namespace spanfit::internal

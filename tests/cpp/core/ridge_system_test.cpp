#include "core/linalg/ridge_system.h"

#include <gtest/gtest.h>

#include "core/linalg/factorize.h"
#include "support/random_matrix.h"

namespace spanfit::internal {
namespace {

/// Least squares on `design` stacked above diag(√ridge).
Matrix solve_ridge_by_qr(const Matrix& design, const Matrix& targets, const Vector& ridge) {
  Matrix stacked = Matrix::Zero(design.rows() + ridge.size(), design.cols());
  Matrix padded_targets = Matrix::Zero(stacked.rows(), targets.cols());
  stacked.topRows(design.rows()) = design;
  padded_targets.topRows(design.rows()) = targets;
  for (Index j = 0; j < ridge.size(); ++j) stacked(design.rows() + j, j) = std::sqrt(ridge(j));
  return solve_least_squares(stacked, padded_targets);
}

TEST(RidgeSystem, MatchesQrForTallAndWideDesigns) {
  std::mt19937_64 random(4);
  for (const Index row_count : {30, 4}) {
    const Matrix design = make_random_matrix<double>(row_count, 7, random);
    const Matrix targets = make_random_matrix<double>(row_count, 2, random);
    const Matrix gram = compute_upper_gram(design);
    const Matrix correlation = design.transpose() * targets;
    const Vector ridge = Vector::LinSpaced(7, 0.01, 2.0);
    const Matrix expected = solve_ridge_by_qr(design, targets, ridge);
    EXPECT_LT((RidgeSystem(gram, ridge).solve(correlation) - expected).norm(), 1e-12);
    const Matrix expected_uniform = solve_ridge_by_qr(design, targets, Vector::Constant(7, 0.3));
    const RidgeSystem system(gram, 0.3);
    EXPECT_LT((system.solve(correlation) - expected_uniform).norm(), 1e-12);
    const Matrix product = system.get_factor() * system.invert_factor(2.0);
    EXPECT_LT((product - 2.0 * Matrix::Identity(7, 7)).norm(), 1e-12);
  }
}

TEST(RidgeSystem, GivesNanIfNotFiniteAndPositiveDefinite) {
  for (const double entry : {0.0, -1.0, kInfinity, std::nan("")}) {
    const RidgeSystem system(Matrix::Constant(3, 3, entry), 0.0);
    EXPECT_FALSE(system.is_factorized()) << entry;
    EXPECT_TRUE(system.solve(Matrix::Ones(3, 2)).array().isNaN().all()) << entry;
  }
}

}  // namespace
}  // namespace spanfit::internal

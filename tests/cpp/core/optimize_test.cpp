#include "core/optimize/minimize.h"

#include <gtest/gtest.h>

#include "core/varpro/significance.h"

namespace spanfit::internal {
namespace {

/// Rosenbrock's valley as a sum of squares, with its minimum at (1, 1).
struct Rosenbrock : Objective {
  Evaluation evaluate(const Vector& theta) override {
    const Vector residual{{10.0 * (theta(1) - square(theta(0))), 1.0 - theta(0)}};
    const Matrix jacobian{{-20.0 * theta(0), 10.0}, {-1.0, 0.0}};
    return {residual.squaredNorm(), 2.0 * jacobian.transpose() * residual,
            2.0 * jacobian.transpose() * jacobian};
  }
};

TEST(Optimizers, EachMinimizesRosenbrock) {
  Rosenbrock objective;
  const Vector start{{-1.2, 1.0}};
  const MinimizerOptions options{.min_tolerance = 1e-28, .max_iterations = 5000};
  const Vector minimum = Vector::Ones(2);
  EXPECT_LT((minimize_levenberg_marquardt(objective, start, options).theta - minimum).norm(),
            1e-12);
  EXPECT_LT((minimize_lbfgs(objective, start, options).theta - minimum).norm(), 1e-10);
  EXPECT_LT((minimize_adam(objective, start, options, 0.1, 1e-3).theta - minimum).norm(), 1e-3);
}

TEST(Optimizers, LevenbergMarquardtStopsOnABound) {
  Rosenbrock objective;
  const Minimum found = minimize_levenberg_marquardt(
      objective, Vector{{-1.2, 1.0}}, {.lower = Vector{{-2.0, -2.0}}, .upper = Vector{{0.5, 2.0}}});
  EXPECT_TRUE(found.converged);
  EXPECT_EQ(found.theta(0), 0.5);
  EXPECT_NEAR(found.theta(1), 0.25, 1e-7);
}

TEST(Significance, MatchesTablesOfTheFDistribution) {
  // The upper 5% points of F(2, 10) and F(6, 20).
  EXPECT_NEAR(std::exp(-compute_neg_log_p_value(4.1028 * 2 / 10, 1.0, 2, 10)), 0.05, 1e-5);
  EXPECT_NEAR(std::exp(-compute_neg_log_p_value(2.5990 * 6 / 20, 1.0, 6, 20)), 0.05, 1e-5);
  EXPECT_NEAR(compute_critical_reduction(-std::log(0.05), 6, 20), 2.5990 * 6 / 20, 1e-4);
}

}  // namespace
}  // namespace spanfit::internal

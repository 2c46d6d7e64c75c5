#include "spanfit/ridge.h"

#include <gtest/gtest.h>

#include "support/random_matrix.h"

namespace spanfit::internal {
namespace {

TEST(RidgeSolve, SatisfiesTheNormalEquations) {
  std::mt19937_64 random(3);
  for (const bool is_real : {true, false}) {
    for (const Index columns : {1, 40}) {
      Array<Complex> basis = to_array(make_random_matrix<Complex>(20000, 7, random));
      Array<Complex> y = to_array(make_random_matrix<Complex>(20000, columns, random));
      const Array<double> weight =
          to_array(make_random_matrix<double>(20000, 1, random).cwiseAbs());
      if (is_real) {
        for (Complex& value : basis.data) value.imag(0.0);
        for (Complex& value : y.data) value.imag(0.0);
      }
      const auto typed = [&](const Values& v) { return is_real ? Values(v.real) : v; };
      const RidgeSolution solution = ridge_solve(typed(basis), typed(y), weight, 50.0);
      const ComplexMatrix coef = to_matrix(solution.coef);
      const ComplexMatrix residual = to_matrix(y) - to_matrix(basis) * coef;
      const ComplexMatrix weighted = to_matrix(weight).asDiagonal() * residual;
      EXPECT_LT((to_matrix(basis).adjoint() * weighted - 50.0 * coef).norm(), 1e-9);
      const double misfit = residual.conjugate().cwiseProduct(weighted).sum().real();
      EXPECT_NEAR(solution.cost / (misfit + 50.0 * coef.squaredNorm()), 1.0, 1e-12);
    }
  }
}

TEST(RidgeSolve, IsAccurateWhereTheNormalEquationsFail) {
  // Fourteen monomials on [0, 1] have a Gram matrix of condition 1e19.
  Matrix basis(300000, 14);
  for (Index j = 0; j < basis.cols(); ++j) {
    basis.col(j) = Eigen::ArrayXd::LinSpaced(basis.rows(), 0.0, 1.0).pow(j);
  }
  const Matrix y = basis.rowwise().sum();
  const RidgeSolution solution = ridge_solve(to_array(basis), to_array(y));
  EXPECT_LT((to_matrix(solution.coef).array() - 1.0).abs().maxCoeff(), 1e-5);
  EXPECT_LT(std::sqrt(solution.cost) / y.norm(), 1e-14);
}

TEST(RidgeSolve, DependentAndZeroFunctionsGetBoundedCoefficients) {
  const Matrix basis{{1.0, 1.0, 0.0}, {2.0, 2.0, 0.0}, {3.0, 3.0, 0.0}, {1.0, 1.0, 0.0}};
  const Matrix y{{2.0}, {4.0}, {7.0}, {-1.0}};
  const RidgeSolution solution = ridge_solve(to_array(basis), to_array(y));
  EXPECT_NEAR(solution.coef(0).real() + solution.coef(1).real(), 2.0, 1e-9);
  EXPECT_LT(std::abs(solution.coef(0)), 10.0);
  EXPECT_EQ(solution.coef(2), 0.0);
  EXPECT_NEAR(solution.cost, 10.0, 1e-9);
}

TEST(GramSpectrum, IgnoresTheScaleOfEachFunction) {
  const Matrix basis{{1e8, 3e-8}, {0.0, 4e-8}};  // The cosine between them is 0.6.
  const std::vector<double> spectrum = gram_spectrum(to_array(basis));
  EXPECT_NEAR(spectrum.at(0), 1.6, 1e-14);
  EXPECT_NEAR(spectrum.at(1), 0.4, 1e-14);
}

}  // namespace
}  // namespace spanfit::internal

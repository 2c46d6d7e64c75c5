// Waves are learned from the rows of an equation as they are from samples.
#include "waves/equation_rows.h"

#include <gtest/gtest.h>

#include <random>

#include "waves/data/symbol.h"

namespace spanfit::internal {
namespace {

/// Sets the values to those of Σ coef · exp(i vector·x), with the vectors in rows.
void plant_values(OperatorRows& rows, const ComplexMatrix& vectors, const ComplexVector& coef) {
  rows.values.setZero(rows.x.rows());
  for (Index j = 0; j < vectors.rows(); ++j) {
    const ComplexPoint k = vectors.row(j).transpose();
    const ComplexVector symbol =
        rows.factors.lazyProduct(compute_monomials(k, rows.factors.cols()));
    for (Index i = 0; i < rows.x.rows(); ++i) {
      rows.values(i) += coef(j) * symbol(i) * std::exp(kI * bilinear(k, rows.x.row(i)));
    }
  }
}

/// value·u + slope·∂ₙu around [−1, 1]².
OperatorRows make_square_boundary(Complex value, double slope) {
  constexpr Index kPerSide = 80;
  OperatorRows rows{Matrix(4 * kPerSide, 2), ComplexMatrix::Zero(4 * kPerSide, 3), {}};
  for (Index i = 0; i < 4 * kPerSide; ++i) {
    const Index axis = i % 2;
    const double side = i % 4 < 2 ? 1.0 : -1.0;
    const Index step = i / 4;
    rows.x(i, axis) = side;
    rows.x(i, 1 - axis) = (2.0 * static_cast<double>(step) + 1.0) / kPerSide - 1.0;
    rows.factors(i, 0) = value;
    rows.factors(i, 1 + axis) = side * slope;
  }
  return rows;
}

ComplexMatrix make_circle_vectors(double k, const std::vector<Complex>& angles) {
  ComplexMatrix vectors(std::ssize(angles), 2);
  for (Index j = 0; j < vectors.rows(); ++j) {
    vectors.row(j) << k * std::cos(angles[j]), k * std::sin(angles[j]);
  }
  return vectors;
}

/// The greatest distance from a true vector to the nearest that was found.
double compute_max_error(const WaveSum& sum, const ComplexMatrix& vectors, bool is_real = false) {
  const ComplexMatrix found = to_matrix(sum.wavevectors);
  double max_error = 0.0;
  for (const auto& k : vectors.rowwise()) {
    double error = (found.rowwise() - k).rowwise().norm().minCoeff();
    if (is_real) error = std::min(error, (found.rowwise() + k).rowwise().norm().minCoeff());
    max_error = std::max(max_error, error);
  }
  return max_error;
}

class RayCount : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Rays, RayCount, testing::Values(1, 2, 5, 9, 13, 16, 18, 19, 20));

TEST_P(RayCount, IsRecoveredFromAnyBoundaryCondition) {
  constexpr std::array kDegrees{17, 123, 251, 68,  191, 315, 39, 158, 286, 340,
                                92, 224, 5,   145, 273, 327, 54, 178, 235, 301};
  std::vector<Complex> angles;
  ComplexVector coef(GetParam());
  for (int j = 0; j < GetParam(); ++j) {
    angles.emplace_back(kDegrees.at(j) * kPi / 180.0);
    coef(j) = std::polar(1.0, 0.37 * j * j);
  }
  const ComplexMatrix vectors = make_circle_vectors(12.0, angles);
  for (const auto& [value, slope] :
       {std::pair<Complex, double>{1.0, 0.0}, {0.0, 1.0}, {-12.0 * kI, 1.0}}) {
    OperatorRows rows = make_square_boundary(value, slope);
    plant_values(rows, vectors, coef);
    const LearnedWaves learned =
        learn_waves(rows, {.wavenumber = 12.0, .tolerance = 1e-13, .max_waves = 40});
    EXPECT_LT(learned.relative_residual, 1e-13) << value;
    ASSERT_EQ(learned.sum.size(), GetParam()) << value;
    EXPECT_LT(compute_max_error(learned.sum, vectors), 1e-9);
    EXPECT_TRUE(to_matrix(learned.sum.wavevectors).imag().isZero(0.0));
  }
}

TEST(EquationRowsFit, FindsAnEvanescentWaveAndLeavesTheOthersUndamped) {
  const ComplexMatrix vectors = make_circle_vectors(12.0, {0.5, 2.0, 1.15828 * kI});
  OperatorRows rows = make_square_boundary(-12.0 * kI, 1.0);
  plant_values(rows, vectors, ComplexVector{{1.0, kI, 1e-7}});
  for (const ComplexMatrix& start : {ComplexMatrix(), ComplexMatrix(vectors.array() + 1e-5 * kI)}) {
    const LearnedWaves learned = learn_waves(
        rows, {.wavenumber = 12.0, .tolerance = 1e-13, .max_waves = 20, .start = start});
    ASSERT_EQ(learned.sum.size(), 3);
    EXPECT_LT(compute_max_error(learned.sum, vectors), 1e-10);
    EXPECT_EQ((to_matrix(learned.sum.wavevectors).imag().rowwise().norm().array() > 0.0).count(),
              1);
    // The documented formula of WaveSum reproduces the field.
    const Point x{{0.3, -0.9}};
    Complex difference = 0.0;
    for (Index j = 0; j < 3; ++j) {
      const WaveSum& sum = learned.sum;
      const Complex phase = bilinear(to_matrix(sum.wavevectors).row(j), x - to_vector(sum.centre));
      difference += sum.coef[j] * std::exp(kI * phase - sum.peak[j]) -
                    ComplexVector{{1.0, kI, 1e-7}}(j)*std::exp(kI * bilinear(vectors.row(j), x));
    }
    EXPECT_LT(std::abs(difference), 1e-11);
  }
}

TEST(EquationRowsFit, FindsFreeWavesUnderVaryingCoefficients) {
  const ComplexMatrix vectors{{31.0, 7.5}, {4.0, -22.0}, {12.5, 13.0}};
  for (const bool is_real : {false, true}) {
    std::mt19937_64 random(5);
    std::uniform_real_distribution<double> coordinate(-1.0, 1.0);
    OperatorRows rows{
        Matrix::NullaryExpr(600, 2, [&] { return coordinate(random); }), ComplexMatrix(600, 6), {}};
    for (Index i = 0; i < 600; ++i) {
      rows.factors.row(i) << 30.0 * rows.x(i, 1), 5.0, rows.x(i, 0), 2.0 + rows.x(i, 0), 0.3, 1.0;
    }
    plant_values(rows, vectors, ComplexVector{{1.0, 2.0 * kI, 0.01}});
    if (is_real) rows.values.imag().setZero();
    const LearnedWaves learned =
        learn_waves(rows, {.band = 50.0, .tolerance = 1e-12, .max_waves = 20, .is_real = is_real});
    EXPECT_LT(learned.relative_residual, 1e-12);
    ASSERT_EQ(learned.sum.size(), 3);
    EXPECT_LT(compute_max_error(learned.sum, vectors, is_real), 1e-9);
  }
}

}  // namespace
}  // namespace spanfit::internal

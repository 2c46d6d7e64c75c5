// Every SIMD target that this processor has must agree with a direct sum.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "support/planted.h"
#include "waves/objective/sweep.h"
#include "waves/spectrum/residual_spectrum.h"

namespace spanfit::internal {
namespace {

class EachTarget : public testing::TestWithParam<int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(Simd, EachTarget, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) { return hwy::TargetName(info.param); });

PlaneWaveOptions make_free_wave_options(Index dim) {
  std::mt19937_64 random(dim);
  PlaneWaveOptions options;
  options.start = to_array(ComplexMatrix(9.0 * to_matrix(uniform(3, dim, random))));
  options.start(1, 0) += 2.0 * kI;
  return options;
}

/// The weighted rows [B D y] of a sweep, one entry at a time.
ComplexMatrix compute_direct_rows(const Planted& planted, const Linearization& point) {
  const Samples& samples = planted.problem.samples;
  const Index m = point.field.size();
  ComplexMatrix rows(samples.rows(), m + std::ssize(point.tangents) + 1);
  for (Index i = 0; i < samples.rows(); ++i) {
    const Point u = to_matrix(planted.x).row(i).transpose() - samples.centre;
    for (Index j = 0; j < m; ++j) {
      const Wave& wave = point.field.waves[j];
      rows(i, j) = std::exp(kI * bilinear(wave.vector, u - wave.anchor));
    }
    for (Index l = 0; l < std::ssize(point.tangents); ++l) {
      const Index j = point.tangents[l].wave;
      const ComplexPoint& direction = point.tangents[l].direction;
      rows(i, m + l) = kI * bilinear(direction, u - point.field.waves[j].anchor) * rows(i, j);
    }
    rows(i, rows.cols() - 1) = planted.y(i) * samples.value_scale;
    rows.row(i) *= std::sqrt(planted.weight(i));
  }
  return rows;
}

TEST_P(EachTarget, SweepMatchesDirectSum) {
  for (Index dim = 1; dim <= 4; ++dim) {
    const Planted planted(make_free_wave_options(dim), 0.1);
    const Samples& samples = planted.problem.samples;
    const LocalParameterization parameterization(planted.problem,
                                                 make_initial_field(planted.problem));
    const Linearization point =
        parameterization.linearize_at(Vector::Zero(parameterization.get_parameter_count()));
    const ComplexMatrix rows = compute_direct_rows(planted, point);
    const ComplexMatrix basis = rows.leftCols(3);
    const ComplexMatrix derivatives = rows.middleCols(3, 3 * dim);
    const ComplexMatrix gram = basis.adjoint() * basis;
    for (const bool use_qr : {false, true}) {
      const auto found = project<Complex>(
          sweep(samples, samples.groups[0], point.field, point.tangents), {}, 0.0, use_qr);
      const ComplexVector residual = rows.rightCols(1) - basis * found.coef;
      const ComplexMatrix orthogonal_part = derivatives - basis * found.coupling;
      const double tolerance = 1e-12 * gram.norm();
      EXPECT_LT((found.gram - gram).norm(), tolerance);
      EXPECT_LT((basis.adjoint() * residual).norm(), tolerance);
      EXPECT_LT((basis.adjoint() * orthogonal_part).norm(), tolerance);
      EXPECT_LT((found.curvature - orthogonal_part.adjoint() * orthogonal_part).norm(), tolerance);
      EXPECT_LT((found.correlation - derivatives.adjoint() * residual).norm(), tolerance);
      EXPECT_NEAR(found.cost, residual.squaredNorm(), 1e-11 * found.cost);
    }
  }
}

TEST_P(EachTarget, ScanMatchesDirectSum) {
  std::mt19937_64 random(1);
  for (Index dim = 1; dim <= 4; ++dim) {
    constexpr Index kRows = 200;
    const Matrix wavevectors = 30.0 * to_matrix(uniform(dim, 21, random));
    const Array<double> points = uniform(kRows, dim, random);
    const Array<double> values = uniform(2 * kRows, 2, random);
    DirectSums sums(wavevectors, 2);
    sums.add({kRows,
              {points.data.begin(), points.data.end()},
              {values.data.begin(), values.data.end()}});
    const Matrix phases = to_matrix(points) * wavevectors;
    for (Index k = 0; k < wavevectors.cols(); ++k) {
      std::array<Complex, 2> exact{};
      for (Index i = 0; i < 2 * kRows; ++i) {
        exact[i / kRows] +=
            Complex(values(i, 0), values(i, 1)) * std::polar(1.0, -phases(i % kRows, k));
      }
      EXPECT_NEAR(std::sqrt(sums.compute_power(k)),
                  std::hypot(std::abs(exact[0]), std::abs(exact[1])), 0.03);
    }
  }
}

TEST_P(EachTarget, WavesAreAccurateForHugePhasesAndExponents) {
  const std::vector<double> coordinates{0.0, -0.5, 4e4, -1e6, 123456789.0, 1e12};
  Samples line;
  line.x = coordinates;
  line.centre = Point::Zero(1);
  const Tile points = load_points(line, 0, line.rows());
  Tile wave(line.rows(), 2);
  fill_wave(points, Form{1.0, 0.0}.data(), wave.col(0), wave.col(1));
  for (Index i = 0; i < line.rows(); ++i) {
    EXPECT_LE(std::abs(Complex(wave.col(0)[i], wave.col(1)[i]) - std::polar(1.0, coordinates[i])),
              2.0 * kEpsilon * (1.0 + std::abs(coordinates[i])));
  }
  fill_wave(points, Form{kI, 0.0}.data(), wave.col(0), wave.col(1));
  EXPECT_NEAR(wave.col(0)[1], std::exp(0.5), 1e-15);
  EXPECT_EQ(wave.col(0)[2], 0.0);
  EXPECT_EQ(wave.col(0)[3], kInfinity);
}

}  // namespace
}  // namespace spanfit::internal

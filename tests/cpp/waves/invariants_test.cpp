// Invariants of the method, and its derivatives against finite differences.
#include <gtest/gtest.h>

#include "spanfit/ridge.h"
#include "support/planted.h"

namespace spanfit::internal {
namespace {

PlaneWaveOptions make_options_at_angles(const std::vector<Complex>& angles, bool frozen = false) {
  PlaneWaveOptions options;
  options.wavenumber = {12.0};
  options.start = on_circle(angles);
  options.frozen.assign(angles.size(), frozen);
  options.n_waves = static_cast<int>(angles.size());
  return options;
}

PlaneWaveModel fit_planted(const Planted& planted, const PlaneWaveOptions& options) {
  return fit_plane_waves(planted.x, planted.y, options, planted.weight);
}

TEST(Invariants, CostNeverFallsAsTheRidgeGrows) {
  PlaneWaveOptions options = make_options_at_angles({0.3, 0.5, 2.0}, true);
  const Planted planted(options, 0.3);
  double previous = 0.0;
  for (const double ridge : {0.0, 1e-6, 1e-3, 1.0, 1e3, 1e6}) {
    options.ridge = ridge;
    const double cost = fit_planted(planted, options).summary.cost;
    EXPECT_GT(cost, previous) << ridge;
    previous = cost;
  }
}

TEST(Invariants, SmallGramEigenvalueGrowsAsTheGapSquared) {
  const Planted planted(make_options_at_angles({1.0}), 0.1);
  const auto compute_min_eigenvalue = [&](double gap) {
    return fit_planted(planted, make_options_at_angles({1.0, 1.0 + gap}, true))
        .summary.gram_spectrum.back();
  };
  for (const double gap : {1e-6, 1e-5, 1e-4, 1e-3}) {
    EXPECT_NEAR(compute_min_eigenvalue(2.0 * gap) / compute_min_eigenvalue(gap), 4.0, 0.01) << gap;
  }
}

TEST(Invariants, CostGrowsQuadraticallyFromTheOptimum) {
  const std::vector<Complex> angles{0.3, 0.55, 2.0, 4.0};
  Planted planted(make_options_at_angles(angles), 0.0);
  const PlaneWaveSummary best = fit_planted(planted, make_options_at_angles(angles)).summary;
  ASSERT_GT(best.curvature, 0.0);
  double min_ratio = kInfinity;
  for (int trial = 0; trial < 300; ++trial) {
    const Vector step = 1e-5 * to_matrix(uniform(4, 1, planted.random));
    Array<Complex> basis(planted.x.rows, 4);
    for (Index j = 0; j < basis.cols; ++j) {
      const Complex direction = std::polar(1.0, angles[j].real() + step(j));
      for (Index i = 0; i < basis.rows; ++i) {
        basis(i, j) = std::polar(
            1.0, 12.0 * (direction.real() * planted.x(i, 0) + direction.imag() * planted.x(i, 1)));
      }
    }
    const double rise = ridge_solve(basis, planted.y, planted.weight).cost - best.cost;
    min_ratio = std::min(min_ratio, rise / (0.5 * best.curvature * step.squaredNorm()));
  }
  EXPECT_GT(min_ratio, 0.999);  // Third-order terms are a thousandth at this distance.
  EXPECT_LT(min_ratio, 1.2);    // And μ is the least curvature, not just a bound on it.
}

std::vector<PlaneWaveOptions> list_wave_kinds() {
  std::vector<PlaneWaveOptions> kinds(5);
  kinds[0] = make_options_at_angles({0.3, {2.0, 0.2}, 4.0});
  kinds[1].wavenumber = {6.0};
  kinds[1].start = rows_of({{0.6, 0.0, 0.8}, {1.25, 0.75 * kI, 0.0}});
  kinds[2].start = rows_of({{7.0}, {{-15.0, 1.5}}});
  kinds[3].start = rows_of({{7.0, -3.0}, {2.0, {9.0, -1.0}}});
  kinds[4] = make_options_at_angles({0.3, 2.0});
  kinds[4].wavenumber = {5.0, 12.0};
  return kinds;
}

/// Central differences of the cost and of the gradient.
Evaluation compute_finite_differences(WaveObjective& objective, const Vector& theta) {
  constexpr double kStep = 1e-5;
  Evaluation result = Evaluation::zero(theta.size());
  for (Index p = 0; p < theta.size(); ++p) {
    const Evaluation up = objective.evaluate(theta + kStep * Vector::Unit(theta.size(), p));
    const Evaluation down = objective.evaluate(theta - kStep * Vector::Unit(theta.size(), p));
    result.gradient(p) = (up.cost - down.cost) / (2.0 * kStep);
    result.hessian.col(p) = (up.gradient - down.gradient) / (2.0 * kStep);
  }
  return result;
}

TEST(Derivatives, GradientAgreesWithFiniteDifferences) {
  for (const PlaneWaveOptions& options : list_wave_kinds()) {
    for (const bool is_real : {false, true}) {
      Planted planted(options, 0.3, is_real, 2);
      Field field = make_initial_field(planted.problem);
      field.waves[0].is_on_band_edge = options.wavenumber.empty() && is_real;
      WaveObjective objective(planted.problem, planted.random, field, 2.5);
      const Vector theta =
          0.3 * to_matrix(uniform(objective.get_parameter_count(), 1, planted.random));
      const Vector expected = compute_finite_differences(objective, theta).gradient;
      EXPECT_LT((objective.evaluate(theta).gradient - expected).norm(), 1e-7 * expected.norm());
    }
  }
}

TEST(Derivatives, HessianAgreesWithFiniteDifferencesAtAnExactFit) {
  for (const PlaneWaveOptions& options : list_wave_kinds()) {
    for (const bool is_real : {false, true}) {
      Planted planted(options, 0.0, is_real, 2);
      WaveObjective objective(planted.problem, planted.random, make_initial_field(planted.problem));
      const Vector zero = Vector::Zero(objective.get_parameter_count());
      const Matrix expected = compute_finite_differences(objective, zero).hessian;
      EXPECT_LT((objective.evaluate(zero).hessian - expected).norm(), 1e-7 * expected.norm());
    }
  }
}

}  // namespace
}  // namespace spanfit::internal

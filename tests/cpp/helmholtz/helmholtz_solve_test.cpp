// Small solves with known fields, for each kind of cell and each method, saved and loaded again.
#include <numbers>

#include "problems.h"
#include "spanfit/helmholtz_file.h"
#include "support/matchers.h"

namespace spanfit::internal {
namespace {

constexpr double kSolveTolerance = 1e-4;

/// Solves `problem`, and compares the value and the x derivative with `field` at (x, y).
void expect_field(const HelmholtzProblem& problem, const ExactField& field, double x, double y) {
  const HelmholtzSolution solved = solve_helmholtz(problem, {.tol = kSolveTolerance});
  EXPECT_TRUE(solved.summary.converged) << describe_status(solved.summary);
  const HelmholtzSolution loaded = helmholtz_from_bytes(to_bytes(solved)).model;
  EXPECT_EQ(loaded, solved);
  const double point[] = {x, y};
  EXPECT_LT(std::abs(loaded.predict({point, 1, 2})(0) - field(x, y)), 10 * kSolveTolerance);
  constexpr double kStep = 1e-5;
  const Complex slope = (field(x + kStep, y) - field(x - kStep, y)) / (2 * kStep);
  EXPECT_LT(std::abs(loaded.gradient({point, 1, 2})(0, 0) - slope), 100 * kSolveTolerance);
}

/// The same, for the field of a point source outside the domain.
void expect_point_source_field(const Domain& domain, Complex source, double x, double y) {
  const ExactField field = make_point_source_field(source.real(), source.imag());
  expect_field(make_dirichlet_problem(domain, field), field, x, y);
}

TEST(HelmholtzSolve, AroundAHole) {
  expect_point_source_field({.outline = make_square(), .holes = {Disk{{0, 0}, 0.3}}}, 0.05, 0.6,
                            -0.4);
}

TEST(HelmholtzSolve, OutsideAnObstacle) {
  expect_point_source_field({.holes = {Disk{{0, 0}, 0.3}}}, 0.05, 2.0, 1.0);
}

TEST(HelmholtzSolve, OutsideAPolygonalObstacle) {
  expect_point_source_field({.holes = {make_square(0.3)}}, 0.02, 0.35, 0.1);
}

TEST(HelmholtzSolve, AroundAHoleThatTouchesTheOutline) {
  expect_point_source_field({.outline = make_square(), .holes = {Disk{{0.6, 0}, 0.4}}}, 0.6, -0.3,
                            0.5);
}

TEST(HelmholtzSolve, BetweenHolesThatTouch) {
  const Domain domain{.outline = make_square(),
                      .holes = {Disk{{-0.3, 0}, 0.3}, Disk{{0.3, 0}, 0.3}}};
  expect_point_source_field(domain, 0.3, 0.0, 0.5);
}

TEST(HelmholtzSolve, AroundAHoleThatCrossesTheOutline) {
  expect_point_source_field({.outline = make_square(), .holes = {Disk{{1, 1}, 0.6}}}, {1, 1}, 0.2,
                            0.1);
}

TEST(HelmholtzSolve, InAThinStrip) {
  expect_point_source_field({.outline = Box{{-1, 0}, {1, 0.01}}}, {0.2, 1.5}, 0.3, 0.005);
}

TEST(HelmholtzSolve, InASharpWedge) {
  expect_point_source_field({.outline = make_polygon({0, 0, 2, -0.05, 2, 0.05})}, {1, 2}, 1.5, 0.0);
}

TEST(HelmholtzSolve, NextToAPointSource) {
  expect_point_source_field({.outline = make_square()}, {1.1, 0.2}, 0.8, 0.2);
}

TEST(HelmholtzSolve, AtAReentrantCorner) {
  const ExactField singular = [](double x, double y) {
    constexpr double kOrder = 2.0 / 3;
    // The branch cut of the angle lies in the missing quadrant.
    const double angle = std::arg(Complex(x, y) * Complex(-1, -1)) + 0.75 * std::numbers::pi;
    return std::cyl_bessel_j(kOrder, kTestWavenumber * std::hypot(x, y)) * std::sin(kOrder * angle);
  };
  expect_field(make_dirichlet_problem({.outline = make_l_shape()}, singular), singular, -0.1, 0.1);
}

TEST(HelmholtzSolve, AcrossAMaterialInterface) {
  // u and ∂ₓu / density are continuous at x = 0.
  const ExactField field = [](double x, double) {
    return x < 0 ? std::sin(2 * x) / 2 : 2.5 * std::sin(3 * x) / 3;
  };
  HelmholtzProblem problem = make_dirichlet_problem({.outline = make_square()}, field);
  problem.materials = {{Box{{0, -1}, {1, 1}}, 3.0, 2.5}};
  expect_field(problem, field, 0.4, 0.3);
}

TEST(HelmholtzSolve, WithinBoundaryPoints) {
  constexpr Index kCount = 120;
  constexpr double kSpacing = 2 * std::numbers::pi / kCount;
  Array<double> points(kCount, 2);
  for (Index i = 0; i < kCount; ++i) {
    points(i, 0) = std::cos(kSpacing * static_cast<double>(i));
    points(i, 1) = std::sin(kSpacing * static_cast<double>(i));
  }
  const Domain domain{.boundary = {points, points, std::vector<double>(kCount, kSpacing), {}}};
  expect_point_source_field(domain, 3.0, 0.2, -0.4);
}

TEST(HelmholtzSolve, InACube) {
  const Domain cube{.outline = Box{{0, 0, 0}, {0.5, 0.5, 0.5}}};
  const HelmholtzSolution solved =
      solve_helmholtz(make_dirichlet_problem(cube, evaluate_two_waves), {.tol = kSolveTolerance});
  EXPECT_TRUE(solved.summary.converged);
  const double point[] = {0.1, 0.2, 0.3};
  EXPECT_LT(std::abs(solved.predict({point, 1, 3})(0) - evaluate_two_waves(0.1, 0.2)),
            kSolveTolerance);
}

TEST(HelmholtzSolve, WithASource) {
  expect_field(make_gaussian_problem(), evaluate_gaussian, 0.2, -0.3);
}

TEST(HelmholtzSolve, WithAVaryingWavenumber) {
  expect_field(make_lattice_problem(), evaluate_gaussian, 0.2, -0.3);
}

TEST(HelmholtzSolve, RejectsInconsistentSamples) {
  const auto solve_with = [](Index dim, std::vector<Complex> values, std::vector<double> weights) {
    HelmholtzProblem problem = make_gaussian_problem();
    problem.samples = {Array<double>(3, dim), std::move(values), std::move(weights)};
    return [problem] { solve_helmholtz(problem); };
  };
  EXPECT_THAT(solve_with(2, {1, 1}, {}), IsRefusedWith("3 points, but 2 values"));
  EXPECT_THAT(solve_with(3, {1, 1, 1}, {}), IsRefusedWith("3 coordinates"));
  EXPECT_THAT(solve_with(2, {1, NAN, 1}, {}), IsRefusedWith("the values of samples"));
  EXPECT_THAT(solve_with(2, {1, 1, 1}, {1, 1}), IsRefusedWith("the weights of samples"));
  EXPECT_THAT(solve_with(2, {1, 1, 1}, {1, -1, 1}), IsRefusedWith("the weights of samples"));
}

TEST(HelmholtzSolve, RejectsTheWrongNumberOfCoefficients) {
  HelmholtzProblem problem = make_gaussian_problem();
  problem.equation = {.second = std::vector<PointFunction>(9)};
  EXPECT_THAT([&] { solve_helmholtz(problem); }, IsRefusedWith("0 or 4 coefficients, got 9"));
  problem.equation = {.first = std::vector<PointFunction>(7)};
  EXPECT_THAT([&] { solve_helmholtz(problem); }, IsRefusedWith("0 or 2 coefficients, got 7"));
}

}  // namespace
}  // namespace spanfit::internal

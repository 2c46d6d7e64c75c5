// Shapes and problems with known solutions, shared by the tests of the solver.
#pragma once

#include <cmath>
#include <functional>

#include "spanfit/helmholtz.h"

namespace spanfit::internal {

using ExactField = std::function<Complex(double x, double y)>;

inline constexpr double kTestWavenumber = 2.0;

inline Box make_square(double half_width = 1.0) {
  return {{-half_width, -half_width}, {half_width, half_width}};
}

/// `coordinates` are x₀, y₀, x₁, y₁ and so on.
inline Polygon make_polygon(const std::vector<double>& coordinates) {
  Polygon polygon{{std::ssize(coordinates) / 2, 2}};
  polygon.vertices.data = coordinates;
  return polygon;
}

/// [−1, 1]² without the quadrant x > 0, y < 0.
inline Polygon make_l_shape() { return make_polygon({0, 0, 1, 0, 1, 1, -1, 1, -1, -1, 0, -1}); }

inline PointFunction to_point_function(const ExactField& field) {
  return [field](View<double> x) {
    std::vector<Complex> values(x.rows);
    for (Index row = 0; row < x.rows; ++row) values[row] = field(x(row, 0), x(row, 1));
    return values;
  };
}

inline HelmholtzProblem make_dirichlet_problem(const Domain& domain, const ExactField& field) {
  const auto data = [field](View<double> x, View<double>) { return to_point_function(field)(x); };
  return {.domain = domain,
          .wavenumber = kTestWavenumber,
          .boundary = {{"default", {ConditionKind::kDirichlet, data}}}};
}

/// H₀⁽¹⁾(k |x − source|).
inline ExactField make_point_source_field(double source_x, double source_y) {
  return [=](double x, double y) {
    const double phase = kTestWavenumber * std::hypot(x - source_x, y - source_y);
    return Complex(std::cyl_bessel_j(0.0, phase), std::cyl_neumann(0.0, phase));
  };
}

/// Two plane waves of wavenumber kTestWavenumber.
inline Complex evaluate_two_waves(double x, double y) {
  return std::polar(1.0, kTestWavenumber * (0.6 * x + 0.8 * y)) +
         std::polar(0.5, -kTestWavenumber * x);
}

inline Complex evaluate_gaussian(double x, double y) { return std::exp(-x * x - y * y); }

/// The problem with a source whose solution is `evaluate_gaussian`.
inline HelmholtzProblem make_gaussian_problem() {
  HelmholtzProblem problem =
      make_dirichlet_problem({.outline = make_square(0.5)}, evaluate_gaussian);
  problem.source = to_point_function([](double x, double y) {
    return (4 * (x * x + y * y) - 4 + kTestWavenumber * kTestWavenumber) * evaluate_gaussian(x, y);
  });
  return problem;
}

/// The same problem, with the wavenumber as a function so that it needs a Fourier extension.
inline HelmholtzProblem make_lattice_problem() {
  HelmholtzProblem problem = make_gaussian_problem();
  problem.varying_wavenumber = to_point_function([](double, double) { return kTestWavenumber; });
  return problem;
}

/// u = 1 on the boundary of the L shape. Its corner singularities need several rounds.
inline HelmholtzProblem make_singular_problem() {
  return make_dirichlet_problem({.outline = make_l_shape()}, [](double, double) { return 1.0; });
}

}  // namespace spanfit::internal

// Solves a Dirichlet problem whose field is one plane wave, and evaluates the field inside.
#include <spanfit/spanfit.h>

#include <cstdio>

int main() {
  using spanfit::Complex;
  const auto plane_wave = [](spanfit::View<double> x, spanfit::View<double> /*normals*/) {
    std::vector<Complex> values(x.rows);
    for (spanfit::Index row = 0; row < x.rows; ++row) {
      values[row] = std::polar(1.0, 12 * (0.6 * x(row, 0) + 0.8 * x(row, 1)));
    }
    return values;
  };
  const spanfit::HelmholtzProblem problem{
      .domain = {.outline = spanfit::Box{{-1, -1}, {1, 1}}},
      .wavenumber = 12,
      .boundary = {{"default", {spanfit::ConditionKind::kDirichlet, plane_wave}}}};
  const spanfit::HelmholtzSolution solution = spanfit::solve_helmholtz(problem, {.tol = 1e-10});

  const double point[] = {0.1, 0.2};
  const Complex value = solution.predict({point, 1, 2})(0);
  std::printf("%s: phase %.8f\n", to_string(solution.summary.status), std::arg(value));
  return solution.summary.converged ? 0 : 1;
}

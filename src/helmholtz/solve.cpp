#include <fmt/format.h>

#include "core/linalg/validate.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "helmholtz/interior_solver.h"
#include "helmholtz/trefftz/adaptive_solver.h"

namespace spanfit {

using namespace internal;

namespace {

/// Requires the rows of `x` to lie in the domain and, if `exclude_materials`, in material 0.
void require_inside(const Mesh& mesh, View<double> x, bool exclude_materials,
                    std::string_view name) {
  if (x.empty() || x.cols != mesh.dim()) return;
  require_finite(x, name);
  HelmholtzSolution zero_field;  // Evaluates to NaN outside its cells, and to zero inside.
  set_solution_bounds(mesh, zero_field);
  for (Index c = 0; c < mesh.size(); ++c) {
    if (!exclude_materials || mesh.cells[c].material == 0)
      zero_field.cells.push_back(mesh.make_solution_cell(c));
  }
  const Array<Complex> field = zero_field.predict(x);
  for (Index i = 0; i < x.rows; ++i) {
    require(field(i) == 0.0, "{} at ({:.6g}) lies {}", name, fmt::join(&x(i), &x(i) + x.cols, ", "),
            exclude_materials ? "in an obstacle or a material" : "outside the domain");
  }
}

}  // namespace

HelmholtzSolution solve_helmholtz(const HelmholtzProblem& problem,
                                  const HelmholtzOptions& options) {
  const ExecutionScope scope(options.execution);
  const ValidatedProblem validated = validate_problem(problem, options);
  require_inside(*validated.mesh, problem.samples.x, false, "a point of samples");
  for (const IncidentWave& wave : problem.incident) {
    require_inside(*validated.mesh, {wave.position.data(), 1, std::ssize(wave.position)}, true,
                   "the point source");
  }
  const bool has_interior_rows = problem.source || problem.varying_wavenumber || problem.equation ||
                                 !problem.samples.values.empty() || !problem.samples.x.empty();
  log_step("choose_method", "{}",
           has_interior_rows ? "free waves, since the equation has an interior residual"
                             : "Trefftz cells, since the equation is homogeneous");
  HelmholtzSolution solution = has_interior_rows ? solve_with_interior_rows(validated)
                                                 : solve_trefftz(validated, options.tol).solution;
  set_solution_bounds(*validated.mesh, solution);
  solution.incident = problem.incident;
  log_decision("stop", "estimated_error", solution.summary.estimated_error, options.tol,
               to_string(solution.summary.status));
  return solution;
}

}  // namespace spanfit

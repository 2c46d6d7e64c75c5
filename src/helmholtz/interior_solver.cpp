#include "helmholtz/interior_solver.h"

#include "core/runtime/log.h"
#include "helmholtz/collocation/fourier_extension.h"
#include "helmholtz/collocation/thinning.h"
#include "helmholtz/heuristics.h"
#include "helmholtz/superposition.h"

namespace spanfit::internal {
namespace {

/// The solution that consists of the waves of `fit` alone.
HelmholtzSolution make_free_wave_solution(const Equation& equation, FreeWaveFit fit,
                                          std::vector<SolveRound> history = {}) {
  const Mesh& mesh = *equation.problem.mesh;
  const double tol = equation.problem.options.tol;
  HelmholtzSolution solution;
  solution.is_real = equation.is_real;
  for (Index c = 0; c < mesh.size(); ++c) {
    solution.cells.push_back(mesh.make_solution_cell(c));
    solution.cells.back().wavenumber = equation.problem.get_wavenumber(mesh.cells[c].material);
  }
  fit.estimate.cap_relative_error();
  fit.estimate.is_resonance_limited = is_lattice_resonance_limited(fit.estimate, tol);
  HelmholtzSummary& summary = solution.summary;
  set_error_summary(fit.estimate, tol, summary);
  summary.n_cells = static_cast<int>(mesh.size());
  add_free_wave_counts(fit, equation.is_real, summary);
  summary.history = std::move(history);
  for (SolveRound& round : summary.history) {
    round.estimated_error = std::min(round.estimated_error, 1.0);
  }
  const SolveRound last{summary.n_cells, summary.n_waves, summary.estimated_error};
  if (summary.history.empty() || summary.history.back() != last) {
    summary.history.push_back(last);
    report_progress(last.n_waves, last.estimated_error);
  }
  solution.free_waves = std::move(fit.sum);
  return solution;
}

/// The waves of `sparse`, with an error estimate if they fit the equation.
FreeWaveFit validate_sparse_field(const Equation& equation, const SparseField& sparse) {
  if (!sparse.is_complete) return sparse.fit;
  const double tol = equation.problem.options.tol;
  FreeWaveFit fit = validate_with_lattice(equation, sparse.fit.sum, sparse.band, tol);
  log_decision("validate_sparse_field", "estimated_error", fit.estimate.relative_error, tol,
               fit.estimate.is_singular             ? "the problem is singular"
               : fit.estimate.relative_error <= tol ? "converged"
                                                    : "not converged");
  return fit;
}

/// Whether `fit` meets the tolerance, or shows that no field can.
bool is_conclusive(const Equation& equation, const FreeWaveFit& fit) {
  return fit.estimate.relative_error <= equation.problem.options.tol || fit.estimate.is_singular;
}

/// For a constant wavenumber in each material: a sparse field, or else superposition.
HelmholtzSolution solve_constant_coefficients(const Equation& equation) {
  const ValidatedProblem& problem = equation.problem;
  SparseField sparse;
  if (problem.definition.materials.empty()) {
    sparse = find_sparse_field(equation, problem.options.tol, problem.options.fewest_waves);
    const double phase = equation.wavenumber * equation.half_width.maxCoeff();
    const double max_phase = kMaxLatticeCheckPhase.at(equation.centre.size() - 2);
    if (phase <= max_phase) {
      FreeWaveFit fit = validate_sparse_field(equation, sparse);
      if (is_conclusive(equation, fit)) return make_free_wave_solution(equation, std::move(fit));
    } else {
      log_decision("choose_method", "phase", phase, max_phase, "estimate the error with cells");
    }
  }
  log_step("choose_method", "superposition of a particular solution and Trefftz cells");
  return solve_by_superposition(equation, sparse);
}

/// For any other equation: a sparse field, or else a Fourier extension.
HelmholtzSolution solve_general_equation(const Equation& equation) {
  const double tol = equation.problem.options.tol;
  const bool exhaustive_search = equation.problem.options.fewest_waves;
  const SparseField sparse = find_sparse_field(equation, tol, exhaustive_search);
  FreeWaveFit learned = validate_sparse_field(equation, sparse);
  // No lattice improves on waves that are exact to round-off.
  if (is_conclusive(equation, learned) || sparse.is_exact)
    return make_free_wave_solution(equation, std::move(learned));

  log_step("choose_method", "Fourier extension");
  AdaptiveFourierExtension extension(equation, kLatticeToleranceFraction * tol, sparse.fit.sum);
  if (!extension.refine_until_converged(kMaxFunctionsBeforeSearch) &&
      !extension.get_history().empty() && !extension.has_resolved_field() && !exhaustive_search &&
      !sparse.is_complete) {
    log_step("choose_method",
             "exhaustive sparse search, since the lattice does not resolve the field");
    learned = validate_sparse_field(equation, find_sparse_field(equation, tol, true));
    if (is_conclusive(equation, learned))
      return make_free_wave_solution(equation, std::move(learned));
  }
  const bool has_converged = extension.refine_until_converged(get_max_lattice_functions(equation));
  FreeWaveFit best = extension.get_best();
  if (has_converged) {
    const Index basis_size = count_basis_functions(equation, best.sum);
    if (exhaustive_search || basis_size <= kMaxDefaultThinningFunctions) {
      best = thin_waves(equation, best, tol);
    } else {
      log_decision("thin_waves", "functions", static_cast<double>(basis_size),
                   kMaxDefaultThinningFunctions, "skipped without fewest_waves");
    }
  } else if (best.sum.size() == 0 ||
             learned.estimate.get_residual_norm() < best.estimate.get_residual_norm()) {
    log_step("choose_method", "the learned waves, which are better than any lattice");
    learned.estimate.is_size_limited = best.estimate.is_size_limited;
    best = std::move(learned);
  }
  return make_free_wave_solution(equation, std::move(best), extension.get_history());
}

}  // namespace

HelmholtzSolution solve_with_interior_rows(const ValidatedProblem& problem) {
  const Equation equation(problem);
  return supports_superposition(problem) ? solve_constant_coefficients(equation)
                                         : solve_general_equation(equation);
}

}  // namespace spanfit::internal

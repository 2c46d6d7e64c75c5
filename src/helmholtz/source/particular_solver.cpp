#include "helmholtz/source/particular_solver.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "helmholtz/linalg/dense.h"
#include "helmholtz/source/fourier_series.h"
#include "helmholtz/trefftz/functions.h"

namespace spanfit::internal {
namespace {

/// Whether `sum` stays moderate when it is rescaled to each material. It does not if one of its
/// waves nearly satisfies that material's homogeneous equation.
bool is_bounded_in_materials(const ValidatedProblem& problem, const WaveSum& sum) {
  constexpr double kMaxGrowth = 1e4;
  const auto get_norm = [](const WaveSum& waves) { return to_complex_vector(waves.coef).norm(); };
  return std::ranges::all_of(problem.definition.materials, [&](const Material& material) {
    return get_norm(rescale_to_wavenumber(sum, problem.get_wavenumber(0), material.wavenumber)) <=
           kMaxGrowth * get_norm(sum);
  });
}

FreeWaveFit log_particular_solution(std::string_view method, FreeWaveFit fit, double tol) {
  log_decision("choose_particular_solution", "residual", fit.estimate.relative_error, tol, method);
  return fit;
}

}  // namespace

FreeWaveFit ParticularSolver::solve(double tol) {
  SPANFIT_ASSERT(equation_.is_interior_only);
  if (compute_stable_norm(equation_.get_dense_rows().values) == 0.0)
    return {.estimate = {.relative_error = 0.0}};
  const Subtask subtask("particular_solution");
  if (std::optional<FreeWaveFit> series = solve_compact_source(equation_, tol)) {
    return log_particular_solution("Fourier series", std::move(*series), tol);
  }
  if (!sparse_) sparse_ = find_sparse_field(equation_, tol, false);
  FreeWaveFit best = sparse_->fit;
  if (best.estimate.relative_error <= tol) add_dense_residual(equation_, best);
  if (!is_bounded_in_materials(equation_.problem, best.sum)) {
    log_step("choose_particular_solution", "a learned wave resonates in a material: discarded");
    const double data_norm = best.estimate.data_norm;
    best = {.estimate = {
                .interior_residual = data_norm, .data_norm = data_norm, .relative_error = 1.0}};
  } else if (best.estimate.relative_error <= tol || sparse_->is_exact) {
    return log_particular_solution("learned waves", std::move(best), tol);
  }
  return improve_with_lattice(std::move(best), tol);
}

FreeWaveFit ParticularSolver::improve_with_lattice(FreeWaveFit best, double tol) {
  if (!extension_) extension_.emplace(equation_, tol, best.sum);
  AdaptiveFourierExtension& extension = *extension_;
  extension.set_tolerance(tol);
  std::string_view method = "learned waves";
  const auto refine_lattice = [&](Index max_functions) {
    extension.refine_until_converged(max_functions);
    if (extension.get_best().estimate.relative_error < best.estimate.relative_error) {
      best = extension.get_best();
      method = "lattice";
    }
  };
  // A lattice of this size costs about as much as a Fourier series.
  constexpr Index kSeriesCostFunctions = 500;
  refine_lattice(kSeriesCostFunctions);
  if (best.estimate.relative_error <= tol)
    return log_particular_solution(method, std::move(best), tol);
  std::optional<FreeWaveFit> series = solve_windowed_source(equation_, tol);
  // If the series is better, the source has more detail than any lattice resolves.
  if (series && series->estimate.relative_error < best.estimate.relative_error) {
    return log_particular_solution("windowed Fourier series", std::move(*series), tol);
  }
  refine_lattice(get_max_lattice_functions(equation_));
  return log_particular_solution(method, std::move(best), tol);
}

}  // namespace spanfit::internal

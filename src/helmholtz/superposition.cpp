#include "helmholtz/superposition.h"

#include <algorithm>
#include <numeric>

#include "core/runtime/log.h"
#include "helmholtz/heuristics.h"
#include "helmholtz/linalg/dense.h"
#include "helmholtz/source/particular_solver.h"
#include "helmholtz/trefftz/adaptive_solver.h"

namespace spanfit::internal {
namespace {

/// The complex sum that equals the real part of `sum`.
WaveSum add_conjugate_waves(WaveSum sum) {
  const Index count = sum.size();
  Array<Complex> vectors(2 * count, sum.wavevectors.cols);
  for (Index j = 0; j < count; ++j) {
    for (Index a = 0; a < vectors.cols; ++a) {
      vectors(j, a) = sum.wavevectors(j, a);
      vectors(count + j, a) = -std::conj(sum.wavevectors(j, a));
    }
    sum.coef[j] *= 0.5;
    sum.coef.push_back(std::conj(sum.coef[j]));
    sum.peak.push_back(sum.peak[j]);
  }
  sum.wavevectors = std::move(vectors);
  return sum;
}

/// The root mean square of `solution`, by stratified sampling of the dense points. All points where
/// the source is largest are included, since the field may be as narrow as its source.
double measure_field_rms(const Equation& equation, const HelmholtzSolution& solution) {
  constexpr Index kPeakPoints = 256;
  constexpr Index kOtherPoints = 384;
  const Nodes& dense = equation.get_dense_points().interior;
  std::vector<Index> order(dense.x.rows());
  std::iota(order.begin(), order.end(), 0);
  const auto others = order.begin() + std::min(kPeakPoints, dense.x.rows() / 2);
  std::ranges::nth_element(order, others, std::greater(),
                           [&](Index i) { return std::abs(equation.get_dense_rows().values(i)); });
  std::shuffle(others, order.end(), std::mt19937_64(0));
  const Index other_count = order.end() - others;
  const Index sampled_count = std::min(kOtherPoints, other_count);
  order.resize(order.size() - (other_count - sampled_count));
  Nodes nodes{gather_rows(dense.x, order), gather_rows(dense.weight, order)};
  nodes.weight.tail(sampled_count) *=
      static_cast<double>(other_count) / static_cast<double>(sampled_count);
  const OperatorRows rows = make_rms_rows(nodes);
  ComplexVector values = to_complex_vector(
      solution.predict(to_array(rows.x), equation.problem.options.execution).data);
  for (Index i = 0; i < values.size(); ++i) {
    values(i) *= rows.factors(i, 0);
    if (!std::isfinite(std::abs(values(i)))) values(i) = 0.0;
  }
  return compute_stable_norm(values);
}

/// The amplification of an interior residual, from that of a skeleton residual. Both grow as a mode
/// resonates, and Rellich's identity relates the mode's norm to its norm on the boundary.
double to_interior_amplification(const Equation& equation, double skeleton_amplification) {
  const double width = equation.half_width.maxCoeff();
  return skeleton_amplification * std::sqrt(width / std::max(equation.wavenumber, 2.0 / width));
}

struct HomogeneousSolve {
  HelmholtzSolution solution;
  ErrorEstimate estimate;   ///< Of the homogeneous part.
  double particular_error;  ///< The relative error that the particular solution's residual causes.
};

/// Solves for the homogeneous part. If `has_real_waves`, the particular solution is the real part
/// of `particular.sum`.
HomogeneousSolve solve_homogeneous_part(const Equation& equation, const FreeWaveFit& particular,
                                        bool has_real_waves, double tol) {
  const ValidatedProblem& problem = equation.problem;
  auto [solution, estimate] = solve_trefftz(
      problem, tol, has_real_waves ? add_conjugate_waves(particular.sum) : particular.sum);
  solution.free_wavenumber = problem.get_wavenumber(0);
  set_solution_bounds(*problem.mesh, solution);
  // The quadrature of the cells may miss a narrow field, so measure its norm again.
  const double field_rms = measure_field_rms(equation, solution);
  if (field_rms > 0.0 && std::isfinite(estimate.amplification)) {
    const double volume = equation.get_dense_points().interior.weight.sum();
    estimate.field_norm = field_rms * std::sqrt(volume);
    estimate.relative_error =
        estimate.amplification * estimate.get_residual_norm() / estimate.field_norm;
  }
  const ErrorEstimate& source = particular.estimate;
  const double amplification =
      equation.operator_scale * to_interior_amplification(equation, estimate.amplification);
  const double particular_error =
      source.interior_residual > 0.0
          ? amplification * source.relative_error * source.data_norm / field_rms
          : 0.0;
  return {std::move(solution), estimate, particular_error};
}

/// Solves coarsely to measure the amplification, and improves `particular`, which was solved to
/// `particular_tol`, if necessary. Its error would otherwise cause needless refinement of the
/// cells.
void tighten_particular_solution(const Equation& equation, ParticularSolver& solver,
                                 double particular_tol, bool has_real_waves,
                                 FreeWaveFit& particular) {
  const double tol = equation.problem.options.tol;
  const double error = [&] {
    const Subtask subtask("coarse_solve");
    const double coarse_tol = std::max(kHomogeneousToleranceFraction * tol, kCoarseSolveTolerance);
    return solve_homogeneous_part(equation, particular, has_real_waves, coarse_tol)
        .particular_error;
  }();
  const double max_error = 0.3 * (1.0 - kHomogeneousToleranceFraction) * tol;
  const double residual = particular.estimate.relative_error;
  const bool should_tighten =
      error > max_error && (residual <= particular_tol || !particular.estimate.is_size_limited);
  log_decision(
      "superposition", "particular_error", error, max_error,
      should_tighten ? "solve the particular solution again" : "keep the particular solution");
  if (!should_tighten) return;
  FreeWaveFit tighter =
      solver.solve(std::max(kMinParticularTolerance, residual * max_error / error));
  if (tighter.estimate.relative_error < residual) particular = std::move(tighter);
}

/// The error estimate of the sum of both parts.
ErrorEstimate combine_estimates(const Equation& equation, const HomogeneousSolve& homogeneous,
                                const ErrorEstimate& particular) {
  ErrorEstimate estimate = homogeneous.estimate;
  // The two parts have rows in different units, so convert through the relative residual.
  const double data_norm =
      std::max(compute_stable_norm(equation.get_dense_rows().values), particular.data_norm);
  if (data_norm > 0.0)
    estimate.interior_residual =
        particular.interior_residual / data_norm * estimate.get_residual_scale();
  estimate.relative_error += homogeneous.particular_error;
  estimate.cap_relative_error();
  if (homogeneous.solution.summary
          .converged) {  // Then only the particular solution can be at fault.
    estimate.is_resonance_limited = false;
    estimate.is_size_limited = particular.is_size_limited;
  }
  return estimate;
}

}  // namespace

HelmholtzSolution solve_by_superposition(const Equation& equation, const SparseField& sparse) {
  const double tol = equation.problem.options.tol;
  const Equation interior_only = equation.make_interior_only();
  const bool has_real_waves = sparse.is_exact ? equation.is_real : interior_only.is_real;
  FreeWaveFit particular = sparse.fit;
  double homogeneous_tol = kHomogeneousToleranceFraction * tol;
  if (!sparse.is_exact) {
    ParticularSolver solver(interior_only);
    const double particular_tol = kInitialParticularFraction * tol;
    particular = solver.solve(particular_tol);
    if (!(particular.estimate.relative_error < kMinParticularTolerance)) {
      tighten_particular_solution(equation, solver, particular_tol, has_real_waves, particular);
    }
    // The cells need not be much more accurate than the particular solution.
    homogeneous_tol =
        std::max(homogeneous_tol, std::min(0.1 * particular.estimate.relative_error, 0.1));
  }
  HomogeneousSolve homogeneous =
      solve_homogeneous_part(equation, particular, has_real_waves, homogeneous_tol);
  const ErrorEstimate estimate = combine_estimates(equation, homogeneous, particular.estimate);
  HelmholtzSolution solution = std::move(homogeneous.solution);
  set_error_summary(estimate, tol, solution.summary);
  add_free_wave_counts(particular, has_real_waves, solution.summary);
  solution.is_real = equation.is_real;
  if (solution.is_real) {
    solution.free_waves = std::move(particular.sum);
  } else if (has_real_waves) {  // The solution stores the conjugate waves too.
    solution.summary.n_waves += static_cast<int>(particular.sum.size());
  }
  return solution;
}

}  // namespace spanfit::internal

#include "waves/search/refine.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "waves/search/wave_objective.h"
#include "waves/selection/effective_columns.h"

namespace spanfit::internal {
namespace {

/// In radians across the wave. A longer step could leave the peak that the scan found.
constexpr double kMaxRefinementStep = 1.0;

Minimum run_optimizer(Optimizer optimizer, WaveObjective& objective, MinimizerOptions options) {
  // First-order methods take many more, cheaper steps.
  constexpr int kLbfgsIterationFactor = 10;
  constexpr int kAdamIterationCount = 600;
  constexpr double kAdamRate = 0.1;
  constexpr double kAdamFinalRate = 1e-4;
  const Vector zero = Vector::Zero(objective.get_parameter_count());
  if (optimizer == Optimizer::kLevenbergMarquardt || options.max_iterations == 0) {
    return minimize_levenberg_marquardt(objective, zero, options);
  }
  if (optimizer == Optimizer::kLbfgs) {
    options.max_iterations *= kLbfgsIterationFactor;
    options.relative_tolerance /= square(kLbfgsIterationFactor);
    return minimize_lbfgs(objective, zero, options);
  }
  options.max_iterations = kAdamIterationCount;
  return minimize_adam(objective, zero, options, kAdamRate, kAdamFinalRate);
}

/// Moves a free wave to its lowest alias, and onto the edge of the band if it is outside. Returns
/// whether it changed.
bool project_into_band(const Problem& problem, Wave& wave) {
  if (problem.space.is_sphere || wave.frozen || wave.is_self_conjugate || wave.is_on_band_edge)
    return false;
  const Point real = get_real_part(wave.vector);
  Point alias = find_lowest_alias(problem.samples, real);
  if (compute_norm(alias) < problem.space.low) alias = real;
  const double norm = compute_norm(alias);
  const double clamped_norm = std::clamp(norm, problem.space.low, problem.space.high);
  if (clamped_norm != norm) {
    if (norm > 0.0) {
      alias *= clamped_norm / norm;
    } else {
      alias(0) = clamped_norm;
    }
    wave.is_on_band_edge = true;
  }
  wave.vector = make_complex_point(alias, get_imag_part(wave.vector));
  return wave.is_on_band_edge || alias != real;
}

/// Minimises, and restarts with a new parameterization when a wave leaves the band or θ grows
/// large.
Fit minimize_with_reparameterization(SearchContext& context, WaveObjective initial,
                                     MinimizerOptions options, double ridge) {
  // Beyond this |θ|, the scales and anchors of a parameterization are outdated.
  constexpr double kMaxParameterMagnitude = 4.0;
  constexpr int kMaxParameterizationCount = 6;
  const Problem& problem = context.problem;
  // A remainder couples all rows, so minibatches do not apply.
  const Optimizer optimizer =
      problem.has_remainder() ? Optimizer::kLevenbergMarquardt : problem.options.optimizer;
  std::optional<WaveObjective> objective(std::move(initial));
  for (int count = 1;; ++count) {
    const Minimum minimum = run_optimizer(optimizer, *objective, options);
    context.state.summary.iterations += minimum.evaluations;
    Fit fit = objective->take_fit();
    fit.converged = minimum.converged;

    Field field = fit.field;
    bool needs_restart = !minimum.converged &&
                         minimum.theta.lpNorm<Eigen::Infinity>() > kMaxParameterMagnitude &&
                         count == 1;
    for (Wave& wave : field.waves)
      needs_restart = project_into_band(problem, wave) || needs_restart;
    if (!needs_restart || options.max_iterations == 0) {
      if (!is_exact(problem, fit))
        fit.independent_fraction = estimate_independent_fraction(problem, fit);
      return fit;
    }
    if (count == kMaxParameterizationCount) options.max_iterations = 0;
    objective.emplace(problem, context.state.random, std::move(field), ridge);
  }
}

/// The round-off of the largest wavevector, in units of θ.
double compute_min_step(const Problem& problem, const Field& field) {
  return kEpsilon * (1.0 + compute_max_phase(problem.samples, field));
}

}  // namespace

MinimizerOptions make_coarse_tolerances(const Problem& problem, const Field& field,
                                        double cost_reduction) {
  constexpr double kToleranceFraction = 0.02;
  // With many measurements, that fraction of the cost would be a significant peak in the next scan.
  // A significant wave reduces the cost by that of about twice kMaxUnconvergedMeasurements.
  constexpr double kMaxUnconvergedMeasurements = 12.0;
  constexpr double kMinMeasurementCount = 4096.0;
  const auto measurement_count = static_cast<double>(problem.samples.count_measurements());
  const double insignificant_fraction =
      kMaxUnconvergedMeasurements * std::sqrt(problem.samples.columns()) / measurement_count;
  return {.relative_tolerance = measurement_count > kMinMeasurementCount
                                    ? std::min(kToleranceFraction, insignificant_fraction)
                                    : kToleranceFraction,
          .absolute_tolerance = kToleranceFraction * cost_reduction,
          .min_tolerance = 1e-3 * compute_round_off_cost(problem, field),
          .max_iterations = 8,
          .max_step = kMaxRefinementStep,
          .min_step = compute_min_step(problem, field)};
}

MinimizerOptions make_final_tolerances(const Problem& problem, const Field& field) {
  // One standard error of a parameter changes the cost by cost / measurements. Stop within 1e-4
  // standard errors, or where the reduction is below the round-off of the cost.
  const auto measurement_count = static_cast<double>(problem.samples.count_measurements());
  return {.relative_tolerance = std::max(1e-8 / measurement_count, 1e-12),
          .min_tolerance = 1e-3 * compute_round_off_cost(problem, field),
          .max_iterations = 100,
          .max_step = kMaxRefinementStep,
          .min_step = compute_min_step(problem, field)};
}

Fit refine(SearchContext& context, Field field, const MinimizerOptions& options, double ridge) {
  // Release the constraints, so that a wave on the band edge can move back inside.
  for (Wave& wave : field.waves) wave.is_on_band_edge = false;
  return minimize_with_reparameterization(
      context, {context.problem, context.state.random, std::move(field), ridge}, options, ridge);
}

Fit refine_coarsely(SearchContext& context, Field field, double cost_reduction) {
  const MinimizerOptions options = make_coarse_tolerances(context.problem, field, cost_reduction);
  return refine(context, std::move(field), options);
}

Fit refine_to_convergence(SearchContext& context, Fit fit) {
  const Problem& problem = context.problem;
  const MinimizerOptions options = make_final_tolerances(problem, fit.field);
  const bool can_resume = fit.converged && !problem.fits_speed() &&
                          std::ranges::none_of(fit.field.waves, &Wave::is_on_band_edge);
  const double remaining_reduction = predict_remaining_reduction(fit.evaluation);
  const double tolerance = options.get_cost_tolerance(fit.cost());
  fit.converged = remaining_reduction <= tolerance;
  log_decision("refine", "remaining_reduction", remaining_reduction, tolerance,
               fit.converged ? "converged" : "continued");
  if (fit.converged) return fit;
  if (!can_resume) return refine(context, std::move(fit.field), options);
  return minimize_with_reparameterization(context, {problem, context.state.random, std::move(fit)},
                                          options, 0.0);
}

Fit solve_coefficients(const Problem& problem, SearchState& state, Field field, double ridge) {
  WaveObjective objective(problem, state.random, std::move(field), ridge);
  const Minimum start(objective, Vector::Zero(objective.get_parameter_count()));
  ++state.summary.iterations;
  return objective.take_fit();
}

}  // namespace spanfit::internal

#include "waves/selection/criterion.h"

#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "core/varpro/significance.h"

namespace spanfit::internal {

double compute_max_phase(const Samples& samples, const Field& field) {
  double phase = 0.0;
  for (const Wave& wave : field.waves)
    phase = std::max(phase, compute_corner_phase(samples, wave.vector));
  return phase;
}

double compute_round_off_cost(const Problem& problem, const Field& field) {
  const Samples& samples = problem.samples;
  const double phase = compute_max_phase(samples, field);
  // The data and the model each round every phase a few times, and sum several waves.
  constexpr double kSumError = 16.0;
  const double error = kEpsilon * (kSumError + phase * (2.0 + samples.offset_to_width_ratio));
  return square(error) * problem.energy;
}

double compute_exact_cost(const Problem& problem, const Field& field) {
  // With few distinct values, the rounding errors can exceed their expected mean square.
  constexpr double kRoundingMargin = 3.0;
  return compute_round_off_cost(problem, field) +
         kRoundingMargin * problem.rounding_fraction * problem.energy;
}

bool is_exact(const Problem& problem, const Fit& fit) {
  return fit.cost() <= compute_exact_cost(problem, fit.field);
}

double count_residual_dof(const Problem& problem, const Fit& fit) {
  const Index coefficient_count =
      2 * fit.size() * problem.samples.columns() + fit.field.intercept.size();
  return static_cast<double>(problem.samples.count_measurements() - coefficient_count -
                             fit.get_parameter_count());
}

ReductionThresholds SelectionCriterion::compute_thresholds(const Fit& fit) const {
  return compute_thresholds(fit, fit.independent_fraction);
}

ReductionThresholds SelectionCriterion::compute_thresholds(const Fit& fit,
                                                           double independent_fraction) const {
  SPANFIT_ASSERT(trial_count >= 1.0);
  const double dof = std::max(1.0, count_residual_dof(problem, fit));
  const double exact_cost = compute_exact_cost(problem, fit.field);
  const double cost = std::max(fit.cost(), exact_cost);
  // Round-off is not random, and all of it may project onto one wave.
  if (fit.cost() <= exact_cost) return {exact_cost, exact_cost, cost / dof};

  const double false_alarm = problem.options.false_alarm;
  const auto parameter_count = static_cast<double>(fit.get_parameter_count());
  const double effective_dof =
      std::max(1.0, independent_fraction * (dof + parameter_count) - parameter_count);
  const Index added_dof =
      std::lround(2.0 * independent_fraction * static_cast<double>(problem.samples.columns()));
  const double wave = cost * compute_critical_reduction(std::log(trial_count / false_alarm),
                                                        added_dof, effective_dof);

  // Damping changes the kind of answer, so it is tested at a lower false-alarm rate.
  constexpr double kDampingTrialsPerWave = 10.0;
  const double damping_trial_count =
      kDampingTrialsPerWave * static_cast<double>(std::max<Index>(1, fit.size()));
  double damping =
      cost * compute_critical_reduction(std::log(damping_trial_count / false_alarm),
                                        problem.count_wave_parameters(), effective_dof);
  // An error that is correlated across columns may be a sensor gain rather than a decay.
  if (independent_fraction < 1.0) damping = std::max(damping, wave);
  return {wave, damping, cost / dof};
}

FitComparison SelectionCriterion::compare(const Fit& fit, const Fit& other) const {
  const Fit& lower_cost_fit = fit.cost() < other.cost() ? fit : other;
  const double exact_cost = compute_exact_cost(problem, lower_cost_fit.field);
  const auto clamp_cost = [&](const Fit& any) { return std::max(any.cost(), exact_cost); };
  const double log_cost_ratio = std::log(clamp_cost(other) / clamp_cost(fit));
  if (is_exact(problem, fit) && !is_exact(problem, other))
    return {log_cost_ratio, -kInfinity, true};

  // Successive cost ratios multiply, so penalties add on a logarithmic scale.
  const ReductionThresholds thresholds = compute_thresholds(lower_cost_fit);
  const double wave_penalty = std::log1p(thresholds.wave / clamp_cost(lower_cost_fit));
  const double damping_penalty = std::log1p(thresholds.damping / clamp_cost(lower_cost_fit));
  double min_noise_ratio = 1.0;
  const auto sum_penalties = [&](const Field& field) {
    double sum = 0.0;
    for (const Wave& wave : field.waves) {
      sum += wave_penalty + (wave.damped ? damping_penalty : 0.0);
      min_noise_ratio = std::min(min_noise_ratio, wave.noise_ratio);
    }
    return sum;
  };
  const double extra_penalty = sum_penalties(fit.field) - sum_penalties(other.field);
  // Equal penalties still require a cost reduction, which prevents cycles.
  constexpr double kMinPenaltyFraction = 0.1;
  double threshold = extra_penalty != 0.0 ? extra_penalty : kMinPenaltyFraction * damping_penalty;
  if (threshold > 0.0) threshold *= min_noise_ratio;
  return {log_cost_ratio, threshold, log_cost_ratio > threshold};
}

bool log_comparison(std::string_view step, const FitComparison& comparison) {
  log_decision(step, "log_cost_ratio", comparison.log_cost_ratio, comparison.threshold,
               comparison.is_better ? "accepted" : "rejected");
  return comparison.is_better;
}

}  // namespace spanfit::internal

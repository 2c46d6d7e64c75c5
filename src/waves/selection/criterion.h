// Model-order selection: when a fit is exact, and what cost reduction is significant.
#pragma once

#include "waves/data/problem.h"
#include "waves/objective/fit.h"

namespace spanfit::internal {

/// The largest `compute_corner_phase` of the waves.
double compute_max_phase(const Samples& samples, const Field& field);

/// The cost that round-off in the coordinates, phases and values can cause.
double compute_round_off_cost(const Problem& problem, const Field& field);

/// The cost up to which a fit is exact: round-off plus the rounding of the saved values.
double compute_exact_cost(const Problem& problem, const Field& field);

bool is_exact(const Problem& problem, const Fit& fit);

/// Real measurements minus real unknowns.
double count_residual_dof(const Problem& problem, const Fit& fit);

/// The smallest significant cost reductions at a fit, for white noise.
struct ReductionThresholds {
  /// For a new wave. On noise, the best candidate exceeds it with probability `false_alarm`.
  double wave;
  double damping;   ///< For freeing the damping of one wave.
  double variance;  ///< Of each real part of a weighted row.

  /// Scaled by the local noise, and higher for a damped wave, which had more candidates.
  double get_wave_threshold(const Wave& w) const {
    return w.noise_ratio * (wave + (w.damped ? 0.5 * damping : 0.0));
  }
};

/// The test of one fit against another: log(cost of the other / cost) against a threshold.
struct FitComparison {
  double log_cost_ratio;
  /// The penalty for the extra waves and dampings; negative for fewer; −∞ if only this fit is
  /// exact.
  double threshold;
  bool is_better;
};

/// Significance tests, corrected for the number of wavevectors that the scan tries.
struct SelectionCriterion {
  const Problem& problem;
  double trial_count;  ///< The number of independent trials of a scan.

  ReductionThresholds compute_thresholds(const Fit& fit) const;
  /// With this value instead of `fit.independent_fraction`.
  ReductionThresholds compute_thresholds(const Fit& fit, double independent_fraction) const;

  FitComparison compare(const Fit& fit, const Fit& other) const;
};

/// Logs `comparison` as the decision of `step`, and returns `comparison.is_better`.
bool log_comparison(std::string_view step, const FitComparison& comparison);

}  // namespace spanfit::internal

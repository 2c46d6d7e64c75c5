#include "waves/search/split.h"

#include <algorithm>

#include "waves/heuristics.h"
#include "waves/search/proposal.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {

bool try_splitting(SearchContext& context, Fit& fit) {
  if (fit.size() == 0) return false;
  const Problem& problem = context.problem;
  const Samples& samples = problem.samples;
  const ReductionThresholds thresholds = context.criterion.compute_thresholds(fit);
  const DampingScores scores = compute_damping_scores(problem, fit);
  const double min_score = samples.count_measurements() > kLargeProblemMeasurementCount
                               ? kMinLargeProblemSplitScore
                               : kMinSplitScore;
  Index index = -1;
  double best_score = min_score;
  for (Index j = 0; j < fit.size(); ++j) {
    const Wave& wave = fit.field.waves[j];
    // Of the damped waves, those with the weakest decay most resemble a pair.
    const double score = wave.damped && problem.selects_damping()
                             ? 1.0 / (compute_corner_decay(samples, wave.vector) + 1e-3)
                             : scores.cost_reductions(j) / (thresholds.damping * wave.noise_ratio);
    if (wave.frozen || wave.is_self_conjugate || score <= best_score ||
        (wave.damped && wave.adjacent_peak_level < kMinPairPeakLevel))
      continue;
    best_score = score;
    index = j;
  }
  if (index < 0) return false;

  const Wave& wave = fit.field.waves[index];
  Point step = wave.damped ? get_imag_part(wave.vector) : scores.directions[index];
  step /= compute_weighted_norm(step, compute_wave_width(samples, wave.vector));
  if (!std::isfinite(compute_norm(step))) return false;
  log_wave_decision("split_wave", "slope_score", best_score, min_score, "proposed", wave.vector);
  const auto make_half = [&](double sign) {
    constexpr double kHalfSeparation = 0.7;  // In radians across the wave.
    Point vector = get_real_part(wave.vector);
    for (Index a = 0; a < vector.size(); ++a) vector(a) += kHalfSeparation * sign * step(a);
    if (problem.space.is_sphere) vector *= problem.space.high / compute_norm(vector);
    Wave half = problem.make_wave(make_complex_point(vector));
    half.noise_ratio = wave.noise_ratio;
    return half;
  };
  Field field = fit.field;
  field.waves[index] = make_half(-1.0);
  field.waves.push_back(make_half(1.0));
  // Pruning never turns a pair back into one damped wave, so the threshold allows here for noise
  // that rises towards the wave.
  const double threshold_fraction =
      0.5 * std::clamp(wave.near_far_power_ratio, 1.0, kMaxNearFarPowerRatio);
  return try_proposal(context, fit,
                      {"split_wave", std::move(field), 1, thresholds.wave, threshold_fraction});
}

}  // namespace spanfit::internal

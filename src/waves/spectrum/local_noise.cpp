#include "waves/spectrum/local_noise.h"

#include <algorithm>

#include "core/runtime/check.h"
#include "waves/heuristics.h"

namespace spanfit::internal {
namespace {

double compute_median_power(std::vector<float> powers) {
  SPANFIT_ASSERT(!powers.empty());
  const auto median = powers.begin() + std::ssize(powers) / 2;
  std::ranges::nth_element(powers, median);
  return *median;
}

/// The local median has a relative error of 20%. This biases it high, but leaves 1 unchanged.
double bias_noise_power(double power) {
  return power < 1.0 ? std::min(1.0, 2.0 * power) : power * std::min(power, 1.35);
}

}  // namespace

SpectrumLevels::SpectrumLevels(const SelectionCriterion& criterion, const Fit& fit) {
  const Problem& problem = criterion.problem;
  // Missing waves also correlate the columns, so correlation is tested only after adding a wave.
  const double threshold = criterion.compute_thresholds(fit, 1.0).wave / fit.cost();
  // The threshold is relative to the cost after adding the wave, not before.
  significant = threshold / (1.0 + threshold);
  noise = std::min(0.9 * significant, 2.0 * static_cast<double>(problem.samples.columns() - 1) /
                                          std::max(1.0, count_residual_dof(problem, fit)));
}

LocalNoiseEstimator::LocalNoiseEstimator(const SelectionCriterion& criterion,
                                         const Candidates& candidates, const Fit& fit,
                                         const PowerFractions& power)
    : problem_(criterion.problem),
      candidates_(candidates),
      power_(power),
      levels_(criterion, fit),
      residual_dof_(count_residual_dof(problem_, fit)) {
  SPANFIT_ASSERT(std::ssize(power) == candidates.size());
}

bool LocalNoiseEstimator::is_enabled() const {
  return problem_.has_free_wavevectors() && !problem_.has_remainder() &&
         candidates_.size() >= kMinCandidatesForLocalNoise;
}

double LocalNoiseEstimator::estimate_noise_ratio(const Point& wavevector) const {
  return bias_noise_power(estimate_noise_power(wavevector));
}

double LocalNoiseEstimator::estimate_noise_floor() const {
  constexpr double kMinNoiseFloor = 1e-4;
  constexpr Index kSampleSize = 128;
  std::vector<float> sample;
  for (Index i = 0, size = candidates_.size(); i < size; i += 1 + size / kSampleSize)
    sample.push_back(power_[i]);
  const auto column_count = static_cast<double>(problem_.samples.columns());
  return std::clamp(compute_median_power(std::move(sample)) * residual_dof_ / column_count,
                    kMinNoiseFloor, 1.0);
}

void LocalNoiseEstimator::annotate_wave(Wave& wave) const {
  const Point wavevector = get_real_part(wave.vector);
  const double power = estimate_noise_power(wavevector);
  wave.noise_ratio = bias_noise_power(power);
  wave.noise_power = power > kHighNoisePower || power < kLowNoisePower ? power : 1.0;
  if (!wave.damped || !is_enabled()) return;

  constexpr Index kAdjacentRadius = 3;  // 1.5 resolution cells.
  const double peak = std::ranges::max(collect_powers_around(wavevector, kAdjacentRadius));
  wave.adjacent_peak_level =
      (peak / std::min(1.0, power) - levels_.noise) / (levels_.significant - levels_.noise);
  constexpr Index kNearRadius = 12;
  if (wavevector.size() == 1 && power > kHighNoisePower) {
    wave.near_far_power_ratio =
        compute_median_power(collect_powers_around(wavevector, kNearRadius)) /
        compute_median_power(collect_powers_around(wavevector, kNoiseRadius1d));
  }
}

double LocalNoiseEstimator::estimate_noise_power(const Point& wavevector) const {
  if (!is_enabled()) return 1.0;
  const Samples& samples = problem_.samples;
  constexpr std::array<Index, 4> kRadiusByDim{kNoiseRadius1d, 10, 4, 2};
  const Index radius = kRadiusByDim[std::min<Index>(wavevector.size(), 4) - 1];
  const double median = compute_median_power(collect_powers_around(wavevector, radius));
  // For white noise each power is a gamma variable, whose shape is the number of columns.
  const auto shape = static_cast<double>(samples.columns());
  const double white_median = 2.0 * (shape - 1.0 / 3.0 + 0.0265 / shape) / residual_dof_;
  // Scattered points leak all of the noise over the whole spectrum, so no part is below the mean.
  const double power =
      std::max(median / white_median, count_scattered_axes(samples) > 0 ? 1.0 : 0.0);
  if (power <= kHighNoisePower || is_lattice_nearly_full(samples, samples.active_row_count))
    return power;
  // Clusters and gaps leak a wave's own power into the window, so the estimate is capped.
  return std::min(power, std::max(kHighNoisePower, kAlwaysTriedPeakFraction / levels_.significant));
}

std::vector<float> LocalNoiseEstimator::collect_powers_around(const Point& wavevector,
                                                              Index radius) const {
  SPANFIT_ASSERT(candidates_.is_grid());
  const double sign = candidates_.first(0) == 0 && wavevector(0) < 0.0 ? -1.0 : 1.0;
  GridIndex middle(wavevector.size());
  for (Index a = 0; a < middle.size(); ++a) {
    const Index nearest = std::lround(sign * wavevector(a) / candidates_.step(a));
    middle(a) =
        std::clamp(nearest, candidates_.first(a), candidates_.first(a) + candidates_.count(a) - 1) -
        candidates_.first(a);
  }
  std::vector<float> powers;
  candidates_.for_each_line_around(middle, radius, [&](Index first, Index count) {
    powers.insert(powers.end(), &power_[first], &power_[first] + count);
  });
  return powers;
}

}  // namespace spanfit::internal

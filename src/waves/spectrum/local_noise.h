// Estimates coloured noise from the median of the residual spectrum around a wavevector.
#pragma once

#include "waves/selection/criterion.h"
#include "waves/spectrum/residual_spectrum.h"

namespace spanfit::internal {

/// Levels of the residual spectrum, as fractions of the cost.
struct SpectrumLevels {
  double significant;
  /// The part of the threshold that noise adds to every candidate. With many columns it dominates,
  /// and scalloping does not reduce it.
  double noise;

  SpectrumLevels(const SelectionCriterion& criterion, const Fit& fit);

  /// `noise` for a fraction of 0, and `significant` for 1.
  double interpolate(double fraction) const { return std::lerp(noise, significant, fraction); }
};

class LocalNoiseEstimator {
 public:
  /// Refers to the problem, `candidates` and `power`.
  LocalNoiseEstimator(const SelectionCriterion& criterion, const Candidates& candidates,
                      const Fit& fit, const PowerFractions& power);

  const SpectrumLevels& get_levels() const { return levels_; }

  /// False where the noise is assumed to be white.
  bool is_enabled() const;

  /// The noise power near `wavevector` over the mean, biased high for significance tests.
  double estimate_noise_ratio(const Point& wavevector) const;

  /// A low estimate of the typical noise ratio over the whole spectrum, at most 1.
  double estimate_noise_floor() const;

  /// Sets the wave's noise statistics.
  void annotate_wave(Wave& wave) const;

 private:
  double estimate_noise_power(const Point& wavevector) const;
  std::vector<float> collect_powers_around(const Point& wavevector, Index radius) const;

  const Problem& problem_;
  const Candidates& candidates_;
  const PowerFractions& power_;
  SpectrumLevels levels_;
  double residual_dof_;
};

}  // namespace spanfit::internal

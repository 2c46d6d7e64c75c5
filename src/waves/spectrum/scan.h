// The scan: finds the wavevectors that correlate best with the residual.
#pragma once

#include <memory>

#include "waves/selection/criterion.h"
#include "waves/spectrum/peak.h"
#include "waves/spectrum/residual_spectrum.h"

namespace spanfit::internal {

class Scanner {
 public:
  /// Refers to `problem`.
  explicit Scanner(const Problem& problem);

  /// The number of independent trials that the current candidates give noise.
  double count_trials() const;

  /// The peaks that may be significant, in descending order. Also sets the noise statistics of
  /// each wave of `fit`.
  std::vector<SpectralPeak> scan(const SelectionCriterion& criterion, Fit& fit,
                                 std::mt19937_64& random);

  /// The highest candidate that is resolved from every wave of the fit, significant or not. If none
  /// is resolved, the candidate farthest from them.
  ComplexPoint find_best_resolved_candidate(const Fit& fit);

  /// Extends the candidates beyond the mean Nyquist frequency, once. Returns whether it did.
  bool extend_range();

  /// Disables `extend_range` if scanning all columns is expensive and the current range holds all
  /// waves of `found`, the result of an extended search of mixed columns.
  void keep_range_if_sufficient(const Field& found);

  /// The approximate number of waves in the search space that the points resolve.
  double count_resolution_cells() const;

  /// The mean power over the allowed candidates at the last scan, as a fraction of the cost.
  double get_mean_power() const { return mean_power_; }

  /// The highest power at the last scan, as a fraction of the cost. Measured only for the log.
  double get_max_power() const { return max_power_; }

  /// Whether the last scan found the residual more concentrated in a few rows than noise is.
  bool is_residual_concentrated() const { return is_residual_concentrated_; }

 private:
  void set_candidates(Candidates candidates);
  void measure_mean_power(const PowerFractions& power);

  const Problem& problem_;
  std::unique_ptr<SpectrumEstimator> estimator_;
  double mean_power_ = 0.0;
  double max_power_ = 0.0;
  double allowed_count_ = 1.0;  ///< The number of candidates within the band.
  bool is_range_final_ = false;
  bool is_residual_concentrated_ = false;
};

}  // namespace spanfit::internal

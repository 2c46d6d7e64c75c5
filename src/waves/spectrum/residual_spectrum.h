// The power of the residual at every candidate: by direct sums, or by binning and an FFT, whichever
// is predicted to be faster.
#pragma once

#include "core/linalg/fft_kernels.h"
#include "waves/objective/fit.h"
#include "waves/spectrum/candidates.h"
#include "waves/spectrum/direct_sums.h"

namespace spanfit::internal {

/// The spatial distribution of the residual's energy, which indicates evanescent waves.
struct EnergyConcentration {
  /// The mean square of the rows' energies over their squared mean, as a multiple of noise's.
  double kurtosis = 0.0;
  Point centroid;
};

using PowerFractions = LargeVector<float>;

struct ResidualSpectrum {
  /// For each candidate, the fraction of the cost that adding it alone would remove.
  PowerFractions power;
  EnergyConcentration concentration;
  /// For binned rows, the bin width along each scattered axis; else zero.
  Point bin_width;
};

class SpectrumEstimator {
 public:
  SpectrumEstimator(const Samples& samples, Candidates candidates);

  const Candidates& candidates() const { return candidates_; }
  /// Correlates with exp(i (k + i decay)·u) for each candidate k.
  ResidualSpectrum estimate(const Fit& fit, const Point& decay);

 private:
  class Pass;
  void add_direct(Pass& pass, const ColumnGroup& group, PowerFractions& power) const;
  void add_binned(Pass& pass, const ColumnGroup& group, PowerFractions& power);

  const Samples& samples_;
  Candidates candidates_;
  std::vector<FftCells> grids_;  ///< One for each worker, kept from scan to scan.
  FftCells fft_scratch_;
};

}  // namespace spanfit::internal

// Fits lattices of increasing size, and adapts their extension ratio, until the tolerance is met.
#pragma once

#include "helmholtz/collocation/free_wave_fit.h"
#include "helmholtz/collocation/high_frequency_waves.h"

namespace spanfit::internal {

class AdaptiveFourierExtension {
 public:
  /// `learned` is the result of a search for a sparse field.
  AdaptiveFourierExtension(const Equation& equation, double tol, const WaveSum& learned)
      : equation_(equation), tol_(tol), high_frequency_(equation, learned) {}

  /// Refines until the tolerance is met, the residual stalls, or the next lattice would have more
  /// than `max_functions`. Returns whether the tolerance was met. A later call resumes.
  bool refine_until_converged(Index max_functions);

  void set_tolerance(double tol) {
    tol_ = tol;
    has_converged_ = has_converged_ && best_.estimate.relative_error <= tol;
  }

  const FreeWaveFit& get_best() const { return best_; }
  const std::vector<SolveRound>& get_history() const { return history_; }
  /// Whether the lattice resolves the field, so that the residual has begun to fall.
  bool has_resolved_field() const;

 private:
  bool has_stalled() const;
  Index choose_next_size(Index size_limit) const;
  void take_step();
  /// The best fit of `basis_size_` functions, among the extension ratios worth trying.
  FreeWaveFit search_extension_ratios();
  FreeWaveFit fit_with_ratio(int ratio_index);

  const Equation& equation_;
  double tol_;
  HighFrequencyWaves high_frequency_;
  FreeWaveFit best_;
  std::vector<SolveRound> history_;
  Index basis_size_ = 0;
  double last_size_increase_ = 0.0;
  int ratio_index_ = 2;            ///< Into kExtensionRatios.
  std::vector<double> residuals_;  ///< The relative residual of each step.
  double amplification_ = 0.0;     ///< That of the last step.
  bool is_amplification_reliable_ = true;
  bool has_converged_ = false;
};

/// Estimates the error of a few learned waves from the weak modes of a lattice. The error remains
/// unknown if no lattice within the size limit resolves the equation's wavenumber.
FreeWaveFit validate_with_lattice(const Equation& equation, const WaveSum& sum,
                                  double resolved_wavenumber, double tol);

}  // namespace spanfit::internal

// A sum of waves over the whole domain, and the estimate of its error from collocation rows.
#pragma once

#include "helmholtz/collocation/lattice.h"
#include "helmholtz/estimate/error_estimate.h"

namespace spanfit::internal {

struct FreeWaveFit {
  WaveSum sum = {};
  /// Norms are root mean squares. For an interior-only equation, `relative_error` is the relative
  /// residual.
  ErrorEstimate estimate = {};
  Index high_frequency_count = 0;  ///< Number of learned waves in a sum that is otherwise fixed.
};

/// Measures the residual of `sum` at validation points that resolve `resolved_wavenumber`, and the
/// error that it can cause. Without `modes`, the error is unknown.
FreeWaveFit validate_free_waves(const Equation& equation, WaveSum sum, double resolved_wavenumber,
                                const WeakModes& modes = {});

/// Adds to the error any residual that shows only at the equation's dense points.
void add_dense_residual(const Equation& equation, FreeWaveFit& fit);

/// Whether a larger lattice would find no sharper resonance. `previous_amplification` is that of
/// the previous, smaller lattice.
bool has_amplification_converged(const Equation& equation, const ErrorEstimate& estimate,
                                 double previous_amplification);

/// Whether a resonance, rather than the size of the residual, keeps the error above `tol`.
bool is_lattice_resonance_limited(const ErrorEstimate& estimate, double tol);

/// Adds the waves of `fit` to the counts of `summary`.
void add_free_wave_counts(const FreeWaveFit& fit, bool is_real, HelmholtzSummary& summary);

}  // namespace spanfit::internal

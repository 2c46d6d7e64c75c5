// The a posteriori error estimate of every method, and its translation into a summary and a status.
//
//     relative error ≈ amplification · ‖residual at validation points‖ / ‖field‖
//
// The methods differ only in how they measure the terms: see trefftz/cell_solution.h and
// collocation/free_wave_fit.h.
#pragma once

#include "core/linalg/types.h"
#include "spanfit/helmholtz.h"

namespace spanfit::internal {

struct ErrorEstimate {
  /// Norms of the parts of the residual, and of the data, in the units of the method's rows.
  double boundary_residual = 0.0;
  double interface_residual = 0.0;
  double interior_residual = 0.0;
  double sample_residual = 0.0;
  double data_norm = 0.0;

  double field_norm = 0.0;
  /// The largest ratio of a field's norm to that of its residual: the inverse inf-sup constant.
  double amplification = 0.0;
  /// `amplification`, relative to its value away from any resonance.
  double resonance_ratio = 0.0;
  /// Relative L2 error of the field. Infinite if it is unknown.
  double relative_error = kInfinity;
  /// `relative_error` for a relative residual of one.
  double stability = 0.0;

  bool is_singular = false;  ///< A nonzero field satisfies the problem with zero data.
  /// Why `relative_error` may exceed the tolerance: a resonance, or a limit on waves or cells.
  bool is_resonance_limited = false;
  bool is_size_limited = false;

  double get_residual_norm() const {
    return std::hypot(std::hypot(boundary_residual, interface_residual),
                      std::hypot(interior_residual, sample_residual));
  }
  /// What the summary's residuals are relative to.
  double get_residual_scale() const { return data_norm > 0.0 ? data_norm : 1.0; }
  double get_relative_residual() const {
    return data_norm > 0.0 ? get_residual_norm() / data_norm : 0.0;
  }

  /// Caps `relative_error` at 1, which means no correct digit, and updates `stability` to match.
  void cap_relative_error();
  SolveStatus get_status(double tol) const;
};

/// Sets the tolerance, status, residuals, error, stability and notes of `summary`.
void set_error_summary(const ErrorEstimate& estimate, double tol, HelmholtzSummary& summary);

}  // namespace spanfit::internal

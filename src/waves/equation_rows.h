// The wave search on the rows of a differential equation. A linear operator multiplies a wave by
// its symbol, so such a row is a sample with a factor.
#pragma once

#include "core/linalg/types.h"
#include "spanfit/wave_sum.h"

namespace spanfit::internal {

/// Each row is the equation factors · (u, ∂ₐu…, ∂ₐ∂ᵦu… for a ≤ b) = value at its point. Any weight
/// is included in the factors and the value. Omitted trailing columns of `factors` are zero.
struct OperatorRows {
  Matrix x;
  ComplexMatrix factors;
  ComplexVector values;
};

struct WaveSearch {
  double wavenumber = 0.0;  ///< Zero for free wavevectors.
  double band = 0.0;        ///< The maximum norm of a free wavevector.
  double tolerance = 0.0;   ///< The search stops at this relative residual.
  Index max_waves = 0;
  /// Factors and values are real, and the field is the real part of the sum.
  bool is_real = false;
  ComplexMatrix start = {};  ///< (waves, dim): the initial wavevectors.
};

struct LearnedWaves {
  WaveSum sum;
  double relative_residual = 0.0;
};

/// Runs the search as a Subtask, and refines the waves that it finds to convergence.
LearnedWaves learn_waves(const OperatorRows& rows, const WaveSearch& options);

}  // namespace spanfit::internal

// The vectorised inner loops of the sweep and the scan.
#pragma once

#include "core/linalg/tile.h"
#include "waves/data/size_limits.h"

namespace spanfit::internal {

// In these, `points` holds the coordinates u and then the square root of the weight, and `form` is
// an affine function of u: one factor for each coordinate, and then a constant.

/// Writes √w · exp(i form(u)). Accurate for any phase that a double resolves. Magnitudes below
/// e^-300 become zero; those above e^709 become infinity.
void fill_wave(const Tile& points, const Complex* form, double* real, double* imag);

/// Writes i form(u) · wave(u): the derivative of a wave whose affine form changes by `form`.
void fill_derivative(const Tile& points, const Complex* form, const double* wave_real,
                     const double* wave_imag, double* real, double* imag);

/// Candidate wavevectors are stored in groups of this many.
inline constexpr Index kCandidateGroup = 16;

/// Correlates rows with candidate waves in single precision, to about three digits.
struct CorrelationJob {
  Index dim;
  Index rows;
  Index columns;
  Index candidates;     ///< A multiple of kCandidateGroup.
  const float* rates;   ///< (dim, candidates): wavevectors over π.
  const float* points;  ///< (rows, dim)
  const float* values;  ///< (columns, rows, 2)
  /// (columns, 4, candidates), to which Σ a cos k·u, Σ b sin k·u, Σ b cos k·u and Σ a sin k·u are
  /// added, for values a + ib. They give the correlations with both k and −k.
  float* sums;
};
void correlate(const CorrelationJob& job);

}  // namespace spanfit::internal

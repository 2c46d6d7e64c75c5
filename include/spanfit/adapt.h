// Adds and prunes waves that another optimiser is training, such as those of a network layer.
#pragma once

#include "spanfit/plane_waves.h"

#pragma GCC visibility push(default)
namespace spanfit {

struct AdaptOptions {
  bool births = true;  ///< Whether waves may be added.
  bool prune = true;   ///< If false, the starting waves are frozen.
  int room = 256;      ///< The maximum number of waves to return.
};

/// Moves, adds and prunes the waves of `waves.start` to fit y at x, and returns the wavevectors.
/// `options` replaces `n_waves`, `max_waves` and `frozen` of `waves`. `diffuse`, `ridge` and
/// `origin` are ignored, since no coefficients are returned.
Array<Complex> adapt_waves(View<double> x, Values y, const PlaneWaveOptions& waves,
                           const AdaptOptions& options, View<double> sample_weight = {});

/// Each row is the equation factors · (u, ∂ₐu…, ∂ₐ∂ᵦu… for a ≤ b) = value at its point, in at most
/// three dimensions. Any weight is included in the factors and the value.
struct EquationRows {
  Array<double> x;
  Array<Complex> factors;
  Array<Complex> values;   ///< (rows, 1)
  bool is_real = false;    ///< Factors and values are real, and u is the real part of the sum.
  double precision = 0.0;  ///< The relative error of the values; the search stops at it.
};

/// The same for the rows of a linear differential equation. Requires a band, a wavenumber, or a
/// frequency and a speed. The device must be the CPU.
Array<Complex> adapt_waves(const EquationRows& rows, const PlaneWaveOptions& waves,
                           const AdaptOptions& options);

}  // namespace spanfit
#pragma GCC visibility pop

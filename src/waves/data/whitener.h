// With a diffuse remainder the rows have covariance σ² (I + ΦΦᵀ/λ), where Φ holds the cosines and
// sines of its quadrature. Multiplying every tile by the inverse square root of that matrix whitens
// the noise, so the search runs unchanged.
#pragma once

#include <memory>

#include "core/varpro/reduction.h"

namespace spanfit::internal {

/// The part of Φ = U S Vᵀ that is above round-off.
struct DiffuseModes {
  Matrix left;   ///< U: (rows, rank)
  Vector power;  ///< S²
  Matrix right;  ///< V, times the roots of the quadrature weights: (2·nodes, rank)
};

struct Whitener {
  std::shared_ptr<const DiffuseModes> modes;
  double ridge = 1.0;  ///< λ: the power of the noise over that of the remainder.

  /// λ / (S² + λ): the fraction of each mode's variance that is noise.
  Vector compute_noise_fractions() const;

  /// The logarithm of the determinant of I + ΦΦᵀ/λ.
  double compute_log_determinant() const;

  /// Multiplies columns, which must hold every row, by the covariance to the power −exponent.
  void apply(Tile& tile, Index first, Index count, double exponent) const;
};

}  // namespace spanfit::internal

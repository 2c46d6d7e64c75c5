// Applies collocation rows to a sum of waves, one tile at a time.
#pragma once

#include "waves/data/samples.h"
#include "waves/equation_rows.h"

namespace spanfit::internal {

/// If `is_real`, the field is the real part of its sum, each wave is two real basis functions (its
/// real and imaginary parts), and `Scalar` is double.
class WaveRows {
 public:
  WaveRows(const OperatorRows& rows, bool is_real);

  Index size() const { return samples_.rows(); }

  /// Writes one column for each basis function to the top left of `output`.
  template <class Scalar>
  void fill_basis(const WaveSum& sum, MatrixOf<Scalar>& output) const;

  /// Applies the rows to several fields, whose coefficients are the columns of `coef` (waves,
  /// fields).
  ComplexMatrix apply(const WaveSum& sum, const ComplexMatrix& coef) const;
  ComplexVector apply(const WaveSum& sum) const;

 private:
  Samples samples_;
};

/// The values of `rows`, minus the rows applied to `sum`.
ComplexVector compute_row_residual(const OperatorRows& rows, const WaveSum& sum, bool is_real);

/// Converts coefficients of basis functions to complex coefficients of waves.
ComplexMatrix to_wave_coef(const Matrix& parts);
inline ComplexMatrix to_wave_coef(const ComplexMatrix& coef) { return coef; }

/// A sum of waves with the real wavevectors in the rows of `vectors`, and zero coefficients.
WaveSum make_fixed_waves(const Vector& centre, const Matrix& vectors);

}  // namespace spanfit::internal

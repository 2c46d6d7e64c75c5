// Changes of basis within the span of an encoder.
#pragma once

#include "core/linalg/types.h"
#include "spanfit/encoder.h"

namespace spanfit::internal {

/// Orthonormal combinations of the basis functions, by decreasing energy in the training family.
struct PrincipalAxes {
  /// (n_basis, axes). It also maps coordinates along the axes to the encoder's coefficients.
  Matrix combinations;
  Vector energy;  ///< The family's mean square coordinate along each axis.

  explicit PrincipalAxes(const FunctionEncoder& encoder);
};

/// The encoder whose basis is the columns of `combinations`. Its second moment and error are those
/// of the training family projected onto that basis.
FunctionEncoder change_encoder_basis(FunctionEncoder encoder, const Matrix& combinations);

}  // namespace spanfit::internal

// Evaluates the basis functions of a cell: plane waves, corner functions and outgoing functions.
#pragma once

#include "core/linalg/types.h"
#include "spanfit/helmholtz.h"

namespace spanfit::internal {

/// The functional value·u + direction·∇u at each row of `x`. `direction` is (points, dim), or empty
/// for zero.
struct PointFunctional {
  const Matrix& x;
  Complex value = 1.0;
  Matrix direction = {};
};

Index count_basis_functions(const Cell& cell);

/// (points, functions): `functional` applied to each basis function.
ComplexMatrix evaluate_basis(const WaveSum& sum, const PointFunctional& functional);
ComplexMatrix evaluate_basis(const Cell& cell, const PointFunctional& functional);

/// `functional` applied to the sum of the basis functions times their coefficients.
ComplexVector evaluate_field(const WaveSum& sum, const PointFunctional& functional);
ComplexVector evaluate_field(const Cell& cell, const PointFunctional& functional);
ComplexVector evaluate_field(const std::vector<IncidentWave>& incident, double wavenumber,
                             const PointFunctional& functional);

/// Converts a particular solution for the wavenumber `from` into one for the wavenumber `to`.
WaveSum rescale_to_wavenumber(WaveSum sum, double from, double to);

/// The coefficients of a cell, in the column order of `evaluate_basis`.
ComplexVector get_cell_coef(const Cell& cell);
void set_cell_coef(Cell& cell, const ComplexVector& coef);

}  // namespace spanfit::internal

// Chooses the fixed basis functions of a cell.
#pragma once

#include "helmholtz/problem/validated_problem.h"

namespace spanfit::internal {

struct Resolution {
  /// The plane waves span the solutions up to this angular order, on the ball around the cell.
  double degree = 0.0;
  /// Upper bound on the exponents of corner functions. Zero gives none.
  double corner_degree = 0.0;
  /// Minimum ratio of the order of each disk's outgoing functions to its initial value.
  double disk_degree_factor = 0.0;
};

/// The resolution that reaches `tol` on a field with no singularity nearby.
Resolution choose_initial_resolution(const ValidatedProblem& problem, const Mesh& mesh, Index cell,
                                     double tol);

/// Whether plane waves of this degree are so evanescent that round-off swamps the low-order modes.
bool is_too_evanescent(const ValidatedProblem& problem, const Region& region, double degree,
                       double tol);

/// The value of `corner_degree` when a cell first gets corner functions.
double choose_initial_corner_degree(double tol);

/// The number of plane waves in a basis of this degree.
double count_plane_waves(Index dim, double degree);

/// A cell with its basis functions, whose coefficients are not yet set.
Cell make_cell_basis(const ValidatedProblem& problem, const Mesh& mesh, Index cell,
                     const Resolution& resolution, double tol);

}  // namespace spanfit::internal

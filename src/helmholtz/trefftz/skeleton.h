// The least-squares rows on the mesh skeleton: κ|[u]|² + |[∂ₙu]|²/κ between cells, and the residual
// of the condition on the boundary. κ is k, or about the reciprocal of the cell size where that is
// larger, so that the amplification does not grow as cells shrink.
#pragma once

#include "helmholtz/problem/validated_problem.h"
#include "helmholtz/trefftz/block_solver.h"
#include "helmholtz/trefftz/functions.h"

namespace spanfit::internal {

/// The rows of one condition on one facet: the weighted traces of its cells must sum to `values`.
struct FacetRows {
  Facet facet;
  Nodes nodes;
  std::array<Trace, 2> traces;
  Vector row_weight;
  ComplexVector values;

  Index get_cell(int side) const { return side == 0 ? facet.cell : facet.other; }
  PointFunctional get_functional(int side) const;
};

/// Norms of the residual: on the boundary, between cells, and around each cell.
struct SkeletonResidual {
  double boundary = 0.0;
  double interface = 0.0;
  Vector by_cell;
};

struct Skeleton {
  std::vector<FacetRows> rows;
  double data_norm = 0.0;
  bool has_real_data = true;  ///< The conditions and their data are real.

  /// Samples each facet at the higher density of its two cells. The incident waves and `particular`
  /// are subtracted from the data.
  Skeleton(const ValidatedProblem& problem, const Mesh& mesh, const std::vector<Sampling>& by_cell,
           const WaveSum& particular);

  /// Sets the coefficients of `cells` by least squares, and returns the factorisation.
  BlockSolver fit(std::vector<Cell>& cells) const;
  SkeletonResidual compute_residual(const std::vector<Cell>& cells) const;
};

/// The incident waves and the particular solution, in a cell of this material.
ComplexVector evaluate_known_field(const ValidatedProblem& problem, const WaveSum& particular,
                                   int material, const PointFunctional& functional);

}  // namespace spanfit::internal

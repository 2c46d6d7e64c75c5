// One Trefftz solve on a fixed mesh and basis, and its error estimate.
#pragma once

#include "helmholtz/estimate/error_estimate.h"
#include "helmholtz/trefftz/skeleton.h"

namespace spanfit::internal {

/// The inputs that stay constant during refinement.
struct CellTask {
  const ValidatedProblem& problem;
  double tol;
  /// A particular solution for any source. The cells fit the rest of the field.
  const WaveSum& particular;
};

struct CellSolution {
  std::vector<Cell> cells;
  ErrorEstimate estimate = {};
  Vector cell_residuals = {};    ///< Norm of the validation residual around each cell.
  Vector cell_field_norms = {};  ///< L2 norm of the field in each cell.
  bool is_real = false;

  Index count_functions() const;
  /// Stores the validation residual, and updates `estimate.relative_error`.
  void set_residual(SkeletonResidual residual);
};

/// Fits the basis functions of `cells`, and estimates the error. The amplification is measured on
/// the span of those functions, so they must resolve the wavenumber.
CellSolution solve_cells(const CellTask& task, const Mesh& mesh, std::vector<Cell> cells,
                         std::vector<Sampling> samplings);

Skeleton make_validation_skeleton(const CellTask& task, const Mesh& mesh,
                                  std::vector<Sampling> samplings);

}  // namespace spanfit::internal

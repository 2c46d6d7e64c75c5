// Block-sparse least squares, in which each row involves the unknowns of one cell or two.
//
// The plane waves of one cell are numerically dependent, so each cell's columns are first
// orthonormalised, with a ridge near round-off. The resulting system has the conditioning of the
// differential equation, and its normal equations are factorised by block Cholesky in
// minimum-degree order, followed by iterative refinement.
#pragma once

#include <map>
#include <random>

#include "core/linalg/types.h"

namespace spanfit::internal {

/// Consecutive rows that involve the same cells. `cells[1]` is negative if there is only one.
struct RowGroup {
  std::array<Index, 2> cells;
  ComplexVector values;
};

using CellVectors = std::vector<ComplexVector>;

class BlockSolver {
 public:
  /// `sizes` has the number of unknowns of each cell. `make_block(group, side)` returns the group's
  /// entries in the columns of `cells[side]`, and may be called on any thread.
  BlockSolver(std::vector<RowGroup> groups, const std::vector<Index>& sizes,
              const std::function<ComplexMatrix(Index, int)>& make_block);

  /// The least-squares coefficients of each cell.
  CellVectors solve() const;

  /// Estimates max ‖Ec‖ / ‖Ac‖ over all coefficients c, where E has the diagonal blocks
  /// `observation`.
  double estimate_amplification(const std::vector<ComplexMatrix>& observation,
                                std::mt19937_64& random) const;

 private:
  struct CellBlock {
    std::vector<std::pair<Index, int>> memberships;  ///< The cell's groups, and its side in each.
    Vector scale;                                    ///< Factors that give the columns unit norm.
    ComplexMatrix qr_factor;
    /// The orthonormalised columns: the rows of the cell's groups, followed by those of the ridge.
    ComplexMatrix basis;
    ComplexVector projected_values;  ///< Q* times the values. It suffices for a single cell.
    /// The cell's block row of the Cholesky factor: the diagonal block, and those of later cells.
    ComplexMatrix diagonal_factor;
    std::map<Index, ComplexMatrix> off_diagonal;
  };

  bool has_single_cell() const { return blocks_.size() == 1; }
  auto get_group_rows(Index group, int side) const;
  void orthonormalise(CellBlock& cell_block, Index size,
                      const std::function<ComplexMatrix(Index, int)>& make_block) const;
  void choose_elimination_order();
  bool factorize(double shift);
  CellVectors solve_normal_equations(CellVectors right_side) const;
  /// For each cell, the rows of weight·values − Ay in its groups, followed by those of its ridge.
  CellVectors compute_residuals(const CellVectors& y, double weight) const;
  ComplexVector to_coefficients(Index cell, const ComplexVector& y) const;

  std::vector<RowGroup> groups_;
  std::vector<std::array<Index, 2>> first_row_;  ///< Of each group, in each of its cells.
  std::vector<CellBlock> blocks_;
  std::vector<Index> elimination_order_;
  std::vector<Index> elimination_rank_;
};

}  // namespace spanfit::internal

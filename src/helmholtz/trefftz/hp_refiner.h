// Marks the cells with the largest residuals, and refines each by adding basis functions
// (p-refinement) while its residual falls fast enough, or else by splitting it (h-refinement).
#pragma once

#include "helmholtz/trefftz/basis.h"
#include "helmholtz/trefftz/cell_solution.h"

namespace spanfit::internal {

class HpRefiner {
 public:
  /// Copies the problem's mesh, and splits the cells on which plane waves cannot converge.
  explicit HpRefiner(const CellTask& task);

  const Mesh& get_mesh() const { return *mesh_; }
  /// For each cell, the index of the cell of the problem's mesh that contains it.
  std::vector<Index> get_root_cells() const;

  /// The approximate number of plane waves in the next solve.
  double count_waves() const;
  /// Whether the next solve would exceed `max_waves`, `max_cells` or the memory limits.
  bool exceeds_size_limits() const;
  CellSolution solve() const;
  /// Marks and refines cells. Returns false if no marked cell can be refined.
  bool refine(const CellSolution& solution);

 private:
  struct CellState {
    Resolution resolution;
    Index root_cell = 0;
    /// The residual when this cell, or the cell that it was split from, was last refined.
    double previous_residual = kInfinity;
  };

  /// Lowers the degrees until the first solve is within the size limits.
  void limit_degrees();
  /// Returns whether any cell gains outgoing functions from a source outside the domain.
  bool add_near_sources();
  /// `required_reduction` is the factor by which `residual` must fall.
  bool refine_cell(Index cell, double residual, double required_reduction);
  Resolution increase_resolution(Resolution resolution, double required_reduction) const;
  /// Splits `cell` along every axis that is not much shorter than the longest. Returns whether it
  /// was split at all.
  bool subdivide_cell(Index cell, bool is_converging_slowly);
  bool split_cell(Index cell);

  const CellTask& task_;
  std::unique_ptr<Mesh> mesh_;
  std::vector<CellState> states_;
  double basis_tolerance_;  ///< The tolerance, divided by the amplification of any resonance.
  double max_cell_functions_;
  bool has_reached_max_cells_ = false;
  bool has_searched_near_sources_ = false;
};

}  // namespace spanfit::internal

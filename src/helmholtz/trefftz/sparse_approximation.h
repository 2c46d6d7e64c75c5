// Replaces the many fixed plane waves of a solution by a few waves with learned directions.
#pragma once

#include <optional>

#include "helmholtz/trefftz/cell_solution.h"

namespace spanfit::internal {

/// Learns one set of waves for each cell of the problem's mesh. `dense` is a solution on the
/// refined `mesh`, and `root_cells` maps its cells to the problem's. Returns nothing if the field
/// is not sparse, if no functions are saved, or if the error exceeds both the tolerance and that of
/// `dense`.
std::optional<CellSolution> find_sparse_approximation(const CellTask& task, const Mesh& mesh,
                                                      const std::vector<Index>& root_cells,
                                                      const CellSolution& dense);

}  // namespace spanfit::internal

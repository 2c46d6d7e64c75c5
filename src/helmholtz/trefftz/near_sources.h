// Detects a point source just outside a straight side. It makes the boundary data singular at a
// complex parameter of that side, which Prony's method finds from the tail of their Chebyshev
// series.
#pragma once

#include "helmholtz/trefftz/cell_solution.h"

namespace spanfit::internal {

/// Returns at most one source for each side, as a disk that nearly touches the side.
std::vector<NearDisk> find_near_sources(const CellTask& task);

}  // namespace spanfit::internal

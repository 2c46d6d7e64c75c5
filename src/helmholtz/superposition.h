// For a source and a constant wavenumber in each material, the field is a particular solution plus
// a homogeneous one. Trefftz cells find the latter, with their functions for corners and holes.
#pragma once

#include "helmholtz/collocation/sparse_field.h"

namespace spanfit::internal {

/// `sparse` is the result of a search for a sparse field. If it is exact, it is the particular
/// solution.
HelmholtzSolution solve_by_superposition(const Equation& equation, const SparseField& sparse);

}  // namespace spanfit::internal

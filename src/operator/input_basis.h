// Supervised choice of the input basis. The directions of largest variance need not be those that
// the outputs depend on, so the basis is chosen within the span of a larger candidate basis.
#pragma once

#include "core/linalg/types.h"
#include "spanfit/operator.h"

namespace spanfit::internal {

/// The size of the candidate basis from which `basis_size` functions are chosen.
int choose_candidate_count(const Functions& inputs, int basis_size);

/// At most `options.n_basis_in` orthonormal combinations of the orthonormal `candidates`. Adds a
/// note if they are the active subspace rather than the principal components.
FunctionEncoder choose_input_basis(const FunctionEncoder& candidates, const Functions& inputs,
                                   const Matrix& output_coef, const OperatorOptions& options,
                                   std::vector<std::string>& notes);

}  // namespace spanfit::internal

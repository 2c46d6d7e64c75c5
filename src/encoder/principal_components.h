// Truncated singular value decomposition, by randomised subspace iteration.
#pragma once

#include <random>

#include "core/linalg/types.h"
#include "spanfit/ranks.h"

namespace spanfit::internal {

/// At most `max_count` leading left singular vectors, each multiplied by its singular value. With
/// `ranks`, the columns of `data` are distributed over them.
Matrix compute_principal_components(const Matrix& data, Index max_count, std::mt19937_64& random,
                                    Ranks* ranks = nullptr);

}  // namespace spanfit::internal

// Learns the basis of an operator's inputs or outputs.
#pragma once

#include "spanfit/operator.h"

namespace spanfit::internal {

/// At most `max_basis_size` orthonormal functions. Those beyond the family's numerical rank are
/// dropped, since the map would fit their round-off.
FunctionEncoder learn_side_basis(const Functions& functions, int max_basis_size,
                                 const OperatorOptions& options);

}  // namespace spanfit::internal

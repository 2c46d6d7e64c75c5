// Finds the strong waves of a large problem on a subsample of its rows or a sketch of its columns.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

/// Adds to `field` the waves that are significant on a subsample of the rows, or on a few random
/// sums of the columns. May disable the range extension of the context's scanner.
Field add_strong_waves(ScanningContext& context, Field field);

}  // namespace spanfit::internal

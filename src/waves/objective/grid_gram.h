// On a full regular grid, a sum over the points of a product of two waves factors into a geometric
// series along each axis. The Gram matrix then needs no pass over the rows.
#pragma once

#include "waves/objective/sweep.h"

namespace spanfit::internal {

/// Whether the samples are unweighted, and hold every point of their lattice once, to round-off.
/// Grids too small for this to save time do not count.
bool is_full_grid(const Samples& samples);

/// The Gram matrix of the sweep's columns: the waves, any intercept, and the derivatives, each
/// given with the index of its wave. For complex data it is valid only after pairs of real columns
/// are joined into complex ones.
CachedGram compute_grid_gram(const Samples& samples, const std::vector<Form>& waves,
                             bool has_intercept,
                             const std::vector<std::pair<Index, Form>>& derivatives);

}  // namespace spanfit::internal

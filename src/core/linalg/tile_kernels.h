// Vectorised linear algebra on a tile. On tiles this narrow, BLAS spends most of its time packing.
#pragma once

#include "core/linalg/tile.h"

namespace spanfit::internal {

/// For i < features and j ≥ max(i, first), adds column i · column j to out[i * stride + j].
/// Also writes to other entries of the first features + 3 rows and tile.cols() + 3 columns.
void add_products(const Tile& tile, Index features, double* out, Index stride, Index first = 0);

/// Householder QR of an upper triangle stacked on the tile. Row i of the triangle starts at
/// triangle[i * stride]. The later columns of the tile keep their component orthogonal to the first
/// `features`.
void update_qr_with_tile(Tile& tile, Index features, double* triangle, Index stride);

/// Adds the first `count` columns, times `factors`, to the `targets` columns from `first` on. The
/// factors are (count, targets), column after column.
void add_combinations(Tile& tile, Index count, const double* factors, Index first, Index targets);

double compute_squared_norm(const Tile& tile, Index column);

}  // namespace spanfit::internal

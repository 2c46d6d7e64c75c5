// Vectorised passes over the caller's arrays.
#pragma once

#include "core/linalg/tile.h"

namespace spanfit::internal {

/// A view with interleaved real and imaginary columns, if the memory has that layout; otherwise an
/// empty view.
View<double> view_interleaved(const Values& values);

/// Copies the rows from `begin` on, times `scale`, to the tile's columns from `first` on.
void copy_rows(View<double> table, Index begin, double scale, Tile& tile, Index first);

/// The largest magnitude of `count` contiguous values, or NaN if one is not finite.
double find_max_magnitude(const double* values, Index count);

}  // namespace spanfit::internal

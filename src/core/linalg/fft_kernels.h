// The library's FFT, in single precision. Neighbouring lines of the grid share a SIMD
// vector. The vectorised libraries that Debian has are under the GPL.
#pragma once

#include <complex>
#include <span>
#include "core/runtime/huge_pages.h"
#include "spanfit/array.h"

namespace spanfit::internal {

using FftCell = std::complex<float>;
using FftCells = LargeVector<FftCell>;

struct FftAxis {
  Index size;              ///< With no prime factor above 5.
  Index nonzero_count;     ///< Cells from here on are zero.
  Index max_output_index;  ///< Outputs further than this from index 0, cyclically, are undefined.
};

/// Replaces each of `count` consecutive row-major grids by Σ cell · exp(−2πi j·k / size). Keep
/// `scratch` between calls, to save allocating it again.
void transform_grids(FftCell* grid, Index count, std::span<const FftAxis> axes, FftCells& scratch);

}  // namespace spanfit::internal

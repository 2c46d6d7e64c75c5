// FFT sizes, and transforms of any length, on the kernels of fft_kernels.h.
#pragma once

#include "core/linalg/fft_kernels.h"

namespace spanfit::internal {

/// The smallest even size with no prime factor above 5 that is at least `min_size`.
Index round_up_fft_size(double min_size);

/// Replaces each consecutive line of `length` cells by its DFT. Keep `scratch` between calls.
void transform_lines(std::span<FftCell> cells, Index length, FftCells& scratch);

}  // namespace spanfit::internal

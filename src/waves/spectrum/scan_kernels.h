// The scan's loops over rows and cells, compiled for each SIMD target.
#pragma once

#include "core/linalg/fft_kernels.h"

namespace spanfit::internal {

/// One column of the residual. `imag` is null if it is real.
struct ResidualColumn {
  const double* real;
  const double* imag;
  double scale;
};

/// Writes the scaled column times the window as pairs of floats, and adds its squares to `energy`.
void window_column(const ResidualColumn& column, const double* window, Index rows, float* values,
                   double* energy);

double dot(const double* a, const double* b, Index count);

/// Extends each row's row-major bin index by one axis, on which it lies at scale · u + shift.
/// `rows` includes the tile's padding.
void extend_bins(const double* u, double scale, double shift, int extent, Index rows, int* bins);

/// Adds factor · |cell|² to each power.
void add_power(const FftCell* cells, float factor, Index count, float* power);

}  // namespace spanfit::internal

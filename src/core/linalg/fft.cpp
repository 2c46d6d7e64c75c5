#include "core/linalg/fft.h"

#include <array>
#include <cmath>
#include <numbers>

#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

bool has_only_small_factors(Index size) {
  for (const Index factor : {2, 3, 5}) {
    while (size % factor == 0) size /= factor;
  }
  return size == 1;
}

void transform_smooth_lines(std::span<FftCell> cells, Index length, FftCells& scratch) {
  const std::array axes{FftAxis{length, length, length}};
  transform_grids(cells.data(), std::ssize(cells) / length, axes, scratch);
}

/// Bluestein's algorithm: the DFT as a cyclic convolution with a chirp, of a supported size.
void transform_by_convolution(std::span<FftCell> cells, Index length, FftCells& scratch) {
  const Index size = round_up_fft_size(2.0 * static_cast<double>(length));
  std::vector<FftCell> chirp(length);
  std::vector<FftCell> filter(size);
  for (Index j = 0; j < length; ++j) {
    const double phase = static_cast<double>(j * j % (2 * length)) / static_cast<double>(length);
    chirp[j] = FftCell(std::polar(1.0, -std::numbers::pi * phase));
    filter[j] = filter[(size - j) % size] = std::conj(chirp[j]) / static_cast<float>(size);
  }
  transform_smooth_lines(filter, size, scratch);
  const Index line_count = std::ssize(cells) / length;
  std::vector<FftCell> padded(line_count * size);
  for (Index i = 0; i < std::ssize(cells); ++i) {
    padded[i / length * size + i % length] = cells[i] * chirp[i % length];
  }
  transform_smooth_lines(padded, size, scratch);
  // The inverse transform is the forward one, between two conjugations.
  for (Index i = 0; i < std::ssize(padded); ++i)
    padded[i] = std::conj(padded[i] * filter[i % size]);
  transform_smooth_lines(padded, size, scratch);
  for (Index i = 0; i < std::ssize(cells); ++i) {
    cells[i] = std::conj(padded[i / length * size + i % length]) * chirp[i % length];
  }
}

}  // namespace

Index round_up_fft_size(double min_size) {
  Index half = std::max<Index>(1, static_cast<Index>(std::ceil(min_size / 2.0)));
  while (!has_only_small_factors(half)) ++half;
  return 2 * half;
}

void transform_lines(std::span<FftCell> cells, Index length, FftCells& scratch) {
  SPANFIT_ASSERT(length > 1 && std::ssize(cells) % length == 0);
  if (has_only_small_factors(length)) return transform_smooth_lines(cells, length, scratch);
  transform_by_convolution(cells, length, scratch);
}

}  // namespace spanfit::internal

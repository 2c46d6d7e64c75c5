// A cache-sized block of rows. The full basis matrix is never stored.
#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>

#include "spanfit/array.h"

namespace spanfit::internal {

/// Real columns, each aligned and zero-padded to whole SIMD vectors. A complex function takes two
/// adjacent columns.
class Tile {
 public:
  static constexpr Index kRowMultiple = 32;
  /// Kernels read this many columns at a time, so zero columns follow the last one.
  static constexpr Index kColumnBlock = 4;

  /// A tile that is never reduced needs no `spare_cols`.
  Tile(Index capacity, Index cols, Index spare_cols = kColumnBlock)
      : cols_(cols),
        stride_(round_up(capacity) + kStridePadding),
        data_(hwy::AllocateAligned<double>(stride_ * (cols + spare_cols))) {
    if (!data_) throw std::bad_alloc();
    std::fill_n(col(cols), stride_ * spare_cols, 0.0);
  }

  /// A number of rows that keeps a tile of this width in the second-level cache.
  static Index choose_capacity(Index cols) {
    constexpr Index kCachedDoubles = 48 * 1024;
    return std::clamp<Index>(round_up(kCachedDoubles / (cols + 1)), 128, 512);
  }

  /// Sets the row count, and zeroes the padding below it.
  void resize(Index rows) {
    rows_ = rows;
    for (Index j = 0; j < cols_; ++j) std::fill(col(j) + rows, col(j) + padded_rows(), 0.0);
  }

  Index rows() const { return rows_; }
  Index padded_rows() const { return round_up(rows_); }
  Index cols() const { return cols_; }
  Index stride() const { return stride_; }
  double* col(Index j) { return data_.get() + j * stride_; }
  const double* col(Index j) const { return data_.get() + j * stride_; }

 private:
  /// One cache line, so that columns do not all fall in the same cache sets.
  static constexpr Index kStridePadding = 8;
  static Index round_up(Index rows) {
    return (rows + kRowMultiple - 1) / kRowMultiple * kRowMultiple;
  }

  Index rows_ = 0;
  Index cols_;
  Index stride_;
  hwy::AlignedFreeUniquePtr<double[]> data_;
};

}  // namespace spanfit::internal

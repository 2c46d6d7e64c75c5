#include "core/linalg/read_kernels.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/linalg/read_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "core/linalg/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spanfit::internal::HWY_NAMESPACE {

using Tag = hn::CappedTag<double, 8>;
using Lanes = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr auto kLanes = static_cast<Index>(hn::MaxLanes(kTag));

/// Copies `rows` contiguous rows of `Width` values.
template <Index Width>
void copy_narrow(const double* source, Index rows, Lanes scale, double* destination, Index stride) {
  for (Index i = 0; i < rows; i += kLanes) {
    std::array<Lanes, Width> v;
    const double* row_start = source + Width * i;
    if constexpr (Width == 1) v[0] = hn::LoadU(kTag, row_start);
    if constexpr (Width == 2) hn::LoadInterleaved2(kTag, row_start, v[0], v[1]);
    if constexpr (Width == 3) hn::LoadInterleaved3(kTag, row_start, v[0], v[1], v[2]);
    if constexpr (Width == 4) hn::LoadInterleaved4(kTag, row_start, v[0], v[1], v[2], v[3]);
    for (Index j = 0; j < Width; ++j) hn::Store(scale * v[j], kTag, destination + j * stride + i);
  }
}

/// Requires table.cols ≥ kLanes.
void copy_wide(View<double> table, Index begin, Index rows, Lanes scale, double* destination,
               Index stride) {
  for (Index i = 0; i < rows; i += kLanes) {
    // The hardware prefetcher misses large strides.
    const Index prefetch_offset =
        std::min(2 * kLanes, table.rows - begin - i - kLanes) * table.row_stride;
    for (Index next = 0; next < table.cols; next += kLanes) {
      const Index j = std::min(next, table.cols - kLanes);
      Square<Tag> square;
#pragma GCC unroll 8
      for (Index l = 0; l < kLanes; ++l) {
        __builtin_prefetch(&table(begin + i + l, j) + prefetch_offset);
        square[l] = scale * hn::LoadU(kTag, &table(begin + i + l, j));
      }
      square = transpose_square(kTag, square);
#pragma GCC unroll 8
      for (Index l = 0; l < kLanes; ++l)
        hn::Store(square[l], kTag, destination + (j + l) * stride + i);
    }
  }
}

void copy_rows(View<double> table, Index begin, double scale, Tile& tile, Index first) {
  constexpr std::array kNarrowCopiers{copy_narrow<1>, copy_narrow<2>, copy_narrow<3>,
                                      copy_narrow<4>};
  const Lanes factor = hn::Set(kTag, scale);
  Index copied_rows = tile.rows() / kLanes * kLanes;
  if (table.row_stride == 1) {
    for (Index j = 0; j < table.cols; ++j) {
      copy_narrow<1>(&table(begin, j), copied_rows, factor, tile.col(first + j), 0);
    }
  } else if (table.col_stride == 1 && table.row_stride == table.cols &&
             table.cols <= std::ssize(kNarrowCopiers)) {
    kNarrowCopiers[table.cols - 1](&table(begin), copied_rows, factor, tile.col(first),
                                   tile.stride());
  } else if (table.col_stride == 1 && table.cols >= kLanes) {
    copy_wide(table, begin, copied_rows, factor, tile.col(first), tile.stride());
  } else {
    copied_rows = 0;
  }
  for (Index j = 0; j < table.cols; ++j) {
    double* destination = tile.col(first + j);
    for (Index i = copied_rows; i < tile.rows(); ++i) destination[i] = scale * table(begin + i, j);
  }
}

double find_max_magnitude(const double* values, Index count) {
  constexpr Index kAccumulators = 4;
  const Lanes zero = hn::Zero(kTag);
  std::array<Lanes, kAccumulators> maxima{zero, zero, zero, zero};
  std::array<Lanes, kAccumulators> nan_flags = maxima;  // Zero times a non-finite value is NaN.
  Index i = 0;
  for (; i + kAccumulators * kLanes <= count; i += kAccumulators * kLanes) {
    for (Index c = 0; c < kAccumulators; ++c) {
      const Lanes value = hn::LoadU(kTag, values + i + c * kLanes);
      maxima[c] = hn::Max(maxima[c], hn::Abs(value));
      nan_flags[c] = hn::MulAdd(zero, value, nan_flags[c]);
    }
  }
  double nan_flag =
      hn::GetLane(hn::SumOfLanes(kTag, nan_flags[0] + nan_flags[1] + nan_flags[2] + nan_flags[3]));
  double largest = hn::GetLane(
      hn::MaxOfLanes(kTag, hn::Max(hn::Max(maxima[0], maxima[1]), hn::Max(maxima[2], maxima[3]))));
  for (; i < count; ++i) {
    largest = std::max(largest, std::abs(values[i]));
    nan_flag += 0.0 * values[i];
  }
  return largest + nan_flag;
}

}  // namespace spanfit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spanfit::internal {

HWY_EXPORT(copy_rows);
HWY_EXPORT(find_max_magnitude);

View<double> view_interleaved(const Values& values) {
  const auto& [real, imag] = values;
  if (!values.is_complex())
    return real.col_stride == 1 || real.cols == 1
               ? View<double>(real.data, real.rows, real.cols, real.row_stride, 1)
               : View<double>();
  const bool are_pairs = imag.data == real.data + 1 && imag.row_stride == real.row_stride &&
                         (real.cols == 1 || (real.col_stride == 2 && imag.col_stride == 2));
  return are_pairs ? View<double>(real.data, real.rows, 2 * real.cols, real.row_stride, 1)
                   : View<double>();
}

void copy_rows(View<double> table, Index begin, double scale, Tile& tile, Index first) {
  if (!table.empty()) HWY_DYNAMIC_DISPATCH(copy_rows)(table, begin, scale, tile, first);
}

double find_max_magnitude(const double* values, Index count) {
  return HWY_DYNAMIC_DISPATCH(find_max_magnitude)(values, count);
}

}  // namespace spanfit::internal
#endif

#include "core/linalg/tile_kernels.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/linalg/tile_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include "core/linalg/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spanfit::internal::HWY_NAMESPACE {
using Tag = hn::CappedTag<double, 8>;
using Lanes = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr Index kBlock = Tile::kColumnBlock;
/// Columns on the left of a block of products: as many as the registers hold.
constexpr Index kLeftColumns = HWY_TARGET <= HWY_AVX3 ? 4 : 2;

HWY_INLINE Index get_lane_count() { return static_cast<Index>(hn::Lanes(kTag)); }
HWY_INLINE double reduce_sum(Lanes v) { return hn::GetLane(hn::SumOfLanes(kTag, v)); }

/// Calls `consume(a, b, product)` for `Left` columns from `first` with `Right` columns from
/// `second`.
template <Index Left, Index Right, class Take>
HWY_INLINE void compute_block_products(const Tile& tile, Index first, Index second,
                                       const Take& consume) {
  std::array<Lanes, Left * Right> sums;
#pragma GCC unroll 16
  for (Lanes& entry : sums) entry = hn::Zero(kTag);
  const double* left = tile.col(first);
  const double* right = tile.col(second);
  const Index stride = tile.stride();
  const Index rows = tile.padded_rows();
  for (Index i = 0; i < rows; i += get_lane_count()) {
    Lanes rights[Right];
    for (Index b = 0; b < Right; ++b) rights[b] = hn::Load(kTag, right + b * stride + i);
    for (Index a = 0; a < Left; ++a) {
      const Lanes value = hn::Load(kTag, left + a * stride + i);
      for (Index b = 0; b < Right; ++b) {
        sums[a * Right + b] = hn::MulAdd(value, rights[b], sums[a * Right + b]);
      }
    }
  }
  std::array<double, std::max<std::size_t>(Left * Right, hn::MaxLanes(kTag))> products;
  sum_lanes(kTag, sums, products.data());
#pragma GCC unroll 4
  for (Index a = 0; a < Left; ++a) {
#pragma GCC unroll 4
    for (Index b = 0; b < Right; ++b) consume(first + a, second + b, products[a * Right + b]);
  }
}

void add_products(const Tile& tile, Index features, double* out, Index stride, Index first) {
  const auto add = [=](Index i, Index j, double product) { out[i * stride + j] += product; };
  for (Index i = 0; i < features; i += kLeftColumns) {
    Index j = std::max(i, first);
    for (; j + kBlock / 2 < tile.cols(); j += kBlock)
      compute_block_products<kLeftColumns, kBlock>(tile, i, j, add);
    if (j < tile.cols()) compute_block_products<kLeftColumns, kBlock / 2>(tile, i, j, add);
  }
}

double compute_squared_norm(const Tile& tile, Index column) {
  const double* values = tile.col(column);
  Lanes even = hn::Zero(kTag);
  Lanes odd = even;
  for (Index i = 0; i < tile.padded_rows(); i += 2 * get_lane_count()) {
    const Lanes a = hn::Load(kTag, values + i);
    const Lanes b = hn::Load(kTag, values + i + get_lane_count());
    even = hn::MulAdd(a, a, even);
    odd = hn::MulAdd(b, b, odd);
  }
  return reduce_sum(hn::Add(even, odd));
}

void update_qr_with_tile(Tile& tile, Index features, double* triangle, Index stride) {
  const Index rows = tile.padded_rows();
  const Index tile_stride = tile.stride();
  for (Index j = 0; j < features; ++j) {
    const double subcolumn_norm2 = HWY_NAMESPACE::compute_squared_norm(tile, j);
    // The column is zero, and the reflector would overflow.
    if (subcolumn_norm2 < 1e-290) continue;
    double* row = triangle + j * stride;
    const double diagonal = -std::copysign(std::sqrt(row[j] * row[j] + subcolumn_norm2), row[j]);
    const double head = row[j] - diagonal;  // The reflector is (head, column j).
    const double scale = 1.0 / (diagonal * head);
    row[j] = diagonal;
    const double* reflector = tile.col(j);
    for (Index k = j + 1; k < tile.cols(); k += kBlock) {
      Lanes factors[kBlock];
      compute_block_products<1, kBlock>(
          tile, j, k, [&](Index, Index column, double product) HWY_ATTR {
            const double factor = scale * (product + head * row[column]);
            row[column] += factor * head;
            factors[column - k] = hn::Set(kTag, factor);
          });
      double* targets = tile.col(k);
      for (Index i = 0; i < rows; i += get_lane_count()) {
        const Lanes value = hn::Load(kTag, reflector + i);
        for (Index b = 0; b < kBlock; ++b) {
          double* target = targets + b * tile_stride + i;
          hn::Store(hn::MulAdd(value, factors[b], hn::Load(kTag, target)), kTag, target);
        }
      }
    }
  }
}

template <Index Targets>
HWY_INLINE void add_combination_block(Tile& tile, Index count, const double* factors, Index first) {
  constexpr Index kAccumulators = 4;
  const Index lanes = get_lane_count();
  const Index stride = tile.stride();
  const double* source = tile.col(0);
  double* destination = tile.col(first);
  for (Index i = 0; i < tile.padded_rows(); i += kAccumulators * lanes) {
    Lanes sums[Targets * kAccumulators];
#pragma GCC unroll 16
    for (Index s = 0; s < Targets * kAccumulators; ++s) {
      sums[s] =
          hn::Load(kTag, destination + s / kAccumulators * stride + i + s % kAccumulators * lanes);
    }
    for (Index j = 0; j < count; ++j) {
#pragma GCC unroll 16
      for (Index s = 0; s < Targets * kAccumulators; ++s) {
        sums[s] = hn::MulAdd(hn::Set(kTag, factors[s / kAccumulators * count + j]),
                             hn::Load(kTag, source + j * stride + i + s % kAccumulators * lanes),
                             sums[s]);
      }
    }
#pragma GCC unroll 16
    for (Index s = 0; s < Targets * kAccumulators; ++s) {
      hn::Store(sums[s], kTag,
                destination + s / kAccumulators * stride + i + s % kAccumulators * lanes);
    }
  }
}

void add_combinations(Tile& tile, Index count, const double* factors, Index first, Index targets) {
  Index t = 0;
  for (; t + kLeftColumns <= targets; t += kLeftColumns)
    add_combination_block<kLeftColumns>(tile, count, factors + t * count, first + t);
  for (; t + 2 <= targets; t += 2)
    add_combination_block<2>(tile, count, factors + t * count, first + t);
  if (t < targets) add_combination_block<1>(tile, count, factors + t * count, first + t);
}

}  // namespace spanfit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spanfit::internal {

HWY_EXPORT(add_products);
HWY_EXPORT(update_qr_with_tile);
HWY_EXPORT(add_combinations);
HWY_EXPORT(compute_squared_norm);

void add_products(const Tile& tile, Index features, double* out, Index stride, Index first) {
  HWY_DYNAMIC_DISPATCH(add_products)(tile, features, out, stride, first);
}

void update_qr_with_tile(Tile& tile, Index features, double* triangle, Index stride) {
  HWY_DYNAMIC_DISPATCH(update_qr_with_tile)(tile, features, triangle, stride);
}

void add_combinations(Tile& tile, Index count, const double* factors, Index first, Index targets) {
  HWY_DYNAMIC_DISPATCH(add_combinations)(tile, count, factors, first, targets);
}

double compute_squared_norm(const Tile& tile, Index column) {
  return HWY_DYNAMIC_DISPATCH(compute_squared_norm)(tile, column);
}

}  // namespace spanfit::internal
#endif

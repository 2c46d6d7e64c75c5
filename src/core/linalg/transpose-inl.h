// Transposes and sums of SIMD vectors. Highway includes this once for each SIMD target.
#if defined(SPANFIT_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPANFIT_TRANSPOSE_INL_H
#undef SPANFIT_TRANSPOSE_INL_H
#else
#define SPANFIT_TRANSPOSE_INL_H
#endif

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace spanfit::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
using Square = std::array<hn::Vec<D>, hn::MaxLanes(D())>;

/// Each step permutes the entries by one bit of their lane index.
template <class D, std::size_t Steps = hn::MaxLanes(D())>
HWY_INLINE Square<D> transpose_square(D d, const Square<D>& rows) {
  if constexpr (Steps == 1) {
    return rows;
  } else {
    constexpr std::size_t kHalf = hn::MaxLanes(D()) / 2;
    Square<D> sorted;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kHalf; ++i) {
      sorted[i] = ConcatEven(d, rows[2 * i + 1], rows[2 * i]);
      sorted[kHalf + i] = ConcatOdd(d, rows[2 * i + 1], rows[2 * i]);
    }
    return transpose_square<D, Steps / 2>(d, sorted);
  }
}

/// Writes the sum of the lanes of each vector, and may fill the rest of a last vector of `sums`.
/// `Count` is a power of two.
template <class D, std::size_t Count, std::size_t Steps = hn::MaxLanes(D())>
HWY_INLINE void sum_lanes(D d, const std::array<hn::Vec<D>, Count>& vectors, hn::TFromD<D>* sums) {
  if constexpr (Steps == 1) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Count; ++i) hn::StoreU(vectors[i], d, sums + i * hn::MaxLanes(d));
  } else {
    std::array<hn::Vec<D>, (Count + 1) / 2> halved;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < halved.size(); ++i) {
      const hn::Vec<D> next = vectors[(2 * i + 1) % Count];
      halved[i] = ConcatEven(d, next, vectors[2 * i]) + ConcatOdd(d, next, vectors[2 * i]);
    }
    sum_lanes<D, (Count + 1) / 2, Steps / 2>(d, halved, sums);
  }
}

}  // namespace spanfit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

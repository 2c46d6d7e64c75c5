#include "waves/spectrum/scan_kernels.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "waves/spectrum/scan_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spanfit::internal::HWY_NAMESPACE {

void window_column(const ResidualColumn& column, const double* HWY_RESTRICT window, Index rows,
                   float* HWY_RESTRICT values, double* HWY_RESTRICT energy) {
  const double* HWY_RESTRICT real = column.real;
  const double* HWY_RESTRICT imag = column.imag ? column.imag : column.real;
  const double real_scale = column.scale;
  const double imag_scale = column.imag ? column.scale : 0.0;
  for (Index i = 0; i < rows; ++i) {
    const double a = real_scale * real[i];
    const double b = imag_scale * imag[i];
    values[2 * i] = static_cast<float>(a * window[i]);
    values[2 * i + 1] = static_cast<float>(b * window[i]);
    energy[i] += a * a + b * b;
  }
}

double dot(const double* a, const double* b, Index count) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<double, 8> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  auto even = hn::Zero(d);
  auto odd = even;
  Index i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), even);
    odd = hn::MulAdd(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes), odd);
  }
  return std::inner_product(a + i, a + count, b + i, hn::GetLane(hn::SumOfLanes(d, even + odd)));
}

void extend_bins(const double* HWY_RESTRICT u, double scale, double shift, int extent, Index rows,
                 int* HWY_RESTRICT bins) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<double, 8> d;
  const hn::Rebind<std::int32_t, decltype(d)> int_tag;
  for (Index i = 0; i < rows; i += static_cast<Index>(hn::Lanes(d))) {
    const auto position = hn::MulAdd(hn::LoadU(d, u + i), hn::Set(d, scale), hn::Set(d, shift));
    const auto clamped = hn::Min(hn::Max(position, hn::Zero(d)), hn::Set(d, extent - 1));
    hn::StoreU(
        hn::LoadU(int_tag, bins + i) * hn::Set(int_tag, extent) + hn::DemoteTo(int_tag, clamped),
        int_tag, bins + i);
  }
}

void add_power(const FftCell* cells, float factor, Index count, float* HWY_RESTRICT power) {
  const auto* HWY_RESTRICT parts = reinterpret_cast<const float*>(cells);
  for (Index i = 0; i < count; ++i) {
    power[i] += factor * (parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1]);
  }
}

}  // namespace spanfit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spanfit::internal {

HWY_EXPORT(window_column);
HWY_EXPORT(dot);
HWY_EXPORT(extend_bins);
HWY_EXPORT(add_power);

void window_column(const ResidualColumn& column, const double* window, Index rows, float* values,
                   double* energy) {
  HWY_DYNAMIC_DISPATCH(window_column)(column, window, rows, values, energy);
}

double dot(const double* a, const double* b, Index count) {
  return HWY_DYNAMIC_DISPATCH(dot)(a, b, count);
}

void extend_bins(const double* u, double scale, double shift, int extent, Index rows, int* bins) {
  HWY_DYNAMIC_DISPATCH(extend_bins)(u, scale, shift, extent, rows, bins);
}

void add_power(const FftCell* cells, float factor, Index count, float* power) {
  HWY_DYNAMIC_DISPATCH(add_power)(cells, factor, count, power);
}

}  // namespace spanfit::internal
#endif

#include "nn/activation_kernels.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/activation_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/contrib/math/math-inl.h>

#include "core/linalg/sincos-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spanfit::internal::HWY_NAMESPACE {

template <class D>
HWY_INLINE void apply_activation_to_lanes(D d, bool is_sine, double* values, double* derivatives) {
  const auto one = hn::Set(d, 1.0);
  const auto input = hn::LoadU(d, values);
  hn::Vec<D> value;
  hn::Vec<D> derivative;
  if (is_sine) {
    compute_sincos_pi(d, hn::Mul(input, hn::Set(d, std::numbers::inv_pi)), one, derivative, value);
  } else {
    value = hn::Tanh(d, input);
    derivative = hn::NegMulAdd(value, value, one);
  }
  hn::StoreU(value, d, values);
  if (derivatives) hn::StoreU(derivative, d, derivatives);
}

void apply_activation(Activation activation, Index count, double* values, double* derivatives) {
  constexpr Index kMaxLanes = 8;
  const hn::CappedTag<double, kMaxLanes> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  const bool is_sine = activation == Activation::kSine;
  Index i = 0;
  for (; i + lanes <= count; i += lanes) {
    apply_activation_to_lanes(d, is_sine, values + i, derivatives ? derivatives + i : nullptr);
  }
  double tail[2 * kMaxLanes] = {};
  std::copy(values + i, values + count, tail);
  apply_activation_to_lanes(d, is_sine, tail, tail + kMaxLanes);
  std::copy_n(tail, count - i, values + i);
  if (derivatives) std::copy_n(tail + kMaxLanes, count - i, derivatives + i);
}

}  // namespace spanfit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spanfit::internal {

HWY_EXPORT(apply_activation);

void apply_activation(Activation activation, Index count, double* values, double* derivatives) {
  HWY_DYNAMIC_DISPATCH(apply_activation)(activation, count, values, derivatives);
}

}  // namespace spanfit::internal
#endif

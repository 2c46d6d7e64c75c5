// Vectorised sine and cosine. Highway includes this once for each SIMD target.
#if defined(SPANFIT_SINCOS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPANFIT_SINCOS_INL_H
#undef SPANFIT_SINCOS_INL_H
#else
#define SPANFIT_SINCOS_INL_H
#endif

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace spanfit::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Chebyshev fits of sin(πf)/f and cos(πf) in f², for |f| ≤ 1/2, highest power first.
template <class T>
struct SinCosPolynomials;

template <>
struct SinCosPolynomials<double> {
  static constexpr std::array kSine{
      7.697826768224191e-07, -2.1903497074626018e-05, 0.0004662998161898394,
      -0.007370430505916944, 0.0821458865731029,      -0.5992645293189447,
      2.5501640398773007,    -5.167712780049969,      3.141592653589793};
  static constexpr std::array kCosine{
      4.149564353942586e-06, -0.00010456655338748738, 0.0019295562724817132,
      -0.025806888737002202, 0.23533063012953284,     -1.335262768843447,
      4.058712126416497,     -4.934802200544676,      1.0};
  static constexpr double kRoundingShift = 0x1.8p52;
};

template <>
struct SinCosPolynomials<float> {
  static constexpr std::array kSine{2.3339087F, -5.1476622F, 3.1413147F};
  static constexpr std::array kCosine{3.5821280F, -4.8907577F, 0.9993898F};
  static constexpr float kRoundingShift = 0x1.8p23F;
};

template <class D, class Coefficients>
HWY_INLINE hn::Vec<D> evaluate_polynomial(D d, hn::Vec<D> x, const Coefficients& coefficients) {
  auto sum = hn::Set(d, coefficients[0]);
#pragma GCC unroll 8
  for (std::size_t i = 1; i < coefficients.size(); ++i) {
    sum = hn::MulAdd(sum, x, hn::Set(d, coefficients[i]));
  }
  return sum;
}

/// Computes scale · cos(πh) and scale · sin(πh). An argument in units of π makes the range
/// reduction exact. Highway's Sin and Cos fail beyond ±39000, and would each repeat the reduction.
template <class D>
HWY_INLINE void compute_sincos_pi(D d, hn::Vec<D> h, hn::Vec<D> scale, hn::Vec<D>& cosine,
                                  hn::Vec<D>& sine) {
  using T = hn::TFromD<D>;
  const auto rounding_shift = hn::Set(d, SinCosPolynomials<T>::kRoundingShift);
  const auto shifted =
      hn::Add(h, rounding_shift);  // Its last bit is the parity of the nearest integer.
  const auto f = hn::Sub(h, hn::Sub(shifted, rounding_shift));
  const auto parity =
      hn::ShiftLeft<8 * sizeof(T) - 1>(hn::BitCast(hn::RebindToUnsigned<D>(), shifted));
  const auto signed_scale = hn::Xor(scale, hn::BitCast(d, parity));
  const auto f2 = hn::Mul(f, f);
  cosine = hn::Mul(evaluate_polynomial(d, f2, SinCosPolynomials<T>::kCosine), signed_scale);
  sine = hn::Mul(evaluate_polynomial(d, f2, SinCosPolynomials<T>::kSine), hn::Mul(f, signed_scale));
}

}  // namespace spanfit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#include "waves/objective/wave_kernels.h"

#include <array>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "waves/objective/wave_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "core/linalg/sincos-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spanfit::internal::HWY_NAMESPACE {

using Tag = hn::CappedTag<double, 8>;
using Lanes = hn::Vec<Tag>;
constexpr Tag kTag;

/// One part of an affine form, bound to the points. `Dim` is 0 for any number of coordinates.
template <int Dim>
struct Affine {
  const double* points;
  Index stride;
  Index dim;
  double factors[kMaxDim + 1];
  bool is_zero = true;

  Affine(const Tile& tile, const Complex* form, int part, double scale)
      : points(tile.col(0)), stride(tile.stride()), dim(tile.cols() - 1) {
    for (Index a = 0; a <= size(); ++a) {
      factors[a] = scale * (part == 0 ? form[a].real() : form[a].imag());
      is_zero = is_zero && factors[a] == 0.0;
    }
  }
  Index size() const { return Dim > 0 ? Dim : dim; }

  HWY_INLINE Lanes operator()(Index row) const {
    Lanes sum = hn::Set(kTag, factors[size()]);
    for (Index a = 0; a < size(); ++a) {
      sum = hn::MulAdd(hn::Set(kTag, factors[a]), hn::Load(kTag, points + a * stride + row), sum);
    }
    return sum;
  }
};

/// Highway's Exp returns zero on overflow, and products of tiny numbers are slow subnormals.
HWY_INLINE Lanes compute_guarded_exp(Lanes exponent) {
  const Lanes min_exponent = hn::Set(kTag, -300.0);
  const Lanes max_exponent = hn::Set(kTag, 709.0);
  const Lanes value = hn::Exp(kTag, hn::Min(hn::Max(exponent, min_exponent), max_exponent));
  return hn::IfThenElse(hn::Gt(exponent, max_exponent), hn::Inf(kTag),
                        hn::IfThenZeroElse(hn::Lt(exponent, min_exponent), value));
}

template <int Dim>
void fill_wave_impl(const Tile& points, const Complex* form, double* real, double* imag) {
  const Affine<Dim> phase(points, form, 0, std::numbers::inv_pi);
  const Affine<Dim> growth(points, form, 1, -1.0);
  const Index rows = points.padded_rows();
  const auto lanes = static_cast<Index>(hn::Lanes(kTag));
  const double* scale = points.col(phase.size());
  if (!growth.is_zero) {
    for (Index i = 0; i < rows; i += lanes) {
      const Lanes root = hn::Load(kTag, scale + i);
      const Lanes magnitude = hn::Mul(root, compute_guarded_exp(growth(i)));
      hn::Store(hn::IfThenZeroElse(hn::Eq(root, hn::Zero(kTag)), magnitude), kTag, real + i);
    }
    scale = real;
  }
  for (Index i = 0; i < rows; i += lanes) {
    Lanes cosine;
    Lanes sine;
    compute_sincos_pi(kTag, phase(i), hn::Load(kTag, scale + i), cosine, sine);
    hn::Store(cosine, kTag, real + i);
    hn::Store(sine, kTag, imag + i);
  }
}

template <int Dim>
void fill_derivative_impl(const Tile& points, const Complex* form, const double* wave_real,
                          const double* wave_imag, double* real, double* imag) {
  const Affine<Dim> phase(points, form, 0, 1.0);
  const Affine<Dim> growth(points, form, 1, -1.0);
  const Index rows = points.padded_rows();
  for (Index i = 0; i < rows; i += static_cast<Index>(hn::Lanes(kTag))) {
    const Lanes phase_rate = phase(i);
    const Lanes a = hn::Load(kTag, wave_real + i);
    const Lanes b = hn::Load(kTag, wave_imag + i);
    Lanes x = hn::Neg(hn::Mul(phase_rate, b));
    Lanes y = hn::Mul(phase_rate, a);
    if (!growth.is_zero) {
      const Lanes growth_rate = growth(i);
      x = hn::MulAdd(growth_rate, a, x);
      y = hn::MulAdd(growth_rate, b, y);
    }
    hn::Store(x, kTag, real + i);
    hn::Store(y, kTag, imag + i);
  }
}

template <int Dim>
void correlate_impl(const CorrelationJob& job) {
  const hn::CappedTag<float, kCandidateGroup> d;
  using Floats = hn::Vec<decltype(d)>;
  constexpr Index kChunk = 128;  // Rows whose waves stay in the first-level cache.
  const Index dim = Dim > 0 ? Dim : job.dim;
  Floats cosines[kChunk];
  Floats sines[kChunk];
  for (Index c = 0; c < job.candidates; c += static_cast<Index>(hn::Lanes(d))) {
    Floats rates[kMaxDim] = {};
    for (Index a = 0; a < dim; ++a) rates[a] = hn::LoadU(d, job.rates + a * job.candidates + c);
    for (Index first = 0; first < job.rows; first += kChunk) {
      const Index rows = std::min(kChunk, job.rows - first);
      const auto add_columns = [&]<Index Count, bool MakesWaves>(Index j) HWY_ATTR {
        const float* values = job.values + 2 * (j * job.rows + first);
        float* sums = job.sums + 4 * j * job.candidates + c;
        Floats parts[4 * Count];
#pragma GCC unroll 8
        for (Index p = 0; p < 4 * Count; ++p) parts[p] = hn::LoadU(d, sums + p * job.candidates);
        for (Index i = 0; i < rows; ++i) {
          if constexpr (MakesWaves) {
            const float* point = job.points + (first + i) * dim;
            Floats h = hn::Mul(rates[0], hn::Set(d, point[0]));
            for (Index a = 1; a < dim; ++a) h = hn::MulAdd(rates[a], hn::Set(d, point[a]), h);
            compute_sincos_pi(d, h, hn::Set(d, 1.0F), cosines[i], sines[i]);
          }
#pragma GCC unroll 2
          for (Index l = 0; l < Count; ++l) {
            const Floats real = hn::Set(d, values[2 * (l * job.rows + i)]);
            const Floats imag = hn::Set(d, values[2 * (l * job.rows + i) + 1]);
            parts[4 * l] = hn::MulAdd(real, cosines[i], parts[4 * l]);
            parts[4 * l + 1] = hn::MulAdd(imag, sines[i], parts[4 * l + 1]);
            parts[4 * l + 2] = hn::MulAdd(imag, cosines[i], parts[4 * l + 2]);
            parts[4 * l + 3] = hn::MulAdd(real, sines[i], parts[4 * l + 3]);
          }
        }
#pragma GCC unroll 8
        for (Index p = 0; p < 4 * Count; ++p) hn::StoreU(parts[p], d, sums + p * job.candidates);
      };
      add_columns.template operator()<1, true>(0);
      Index j = 1;
      for (; j + 2 <= job.columns; j += 2) add_columns.template operator()<2, false>(j);
      if (j < job.columns) add_columns.template operator()<1, false>(j);
    }
  }
}

/// The index of the template instance for `dim` coordinates.
inline Index select_instance(Index dim) { return dim <= 3 ? dim : 0; }

void fill_wave(const Tile& points, const Complex* form, double* real, double* imag) {
  constexpr std::array kInstances{fill_wave_impl<0>, fill_wave_impl<1>, fill_wave_impl<2>,
                                  fill_wave_impl<3>};
  kInstances[select_instance(points.cols() - 1)](points, form, real, imag);
}

void fill_derivative(const Tile& points, const Complex* form, const double* wave_real,
                     const double* wave_imag, double* real, double* imag) {
  constexpr std::array kInstances{fill_derivative_impl<0>, fill_derivative_impl<1>,
                                  fill_derivative_impl<2>, fill_derivative_impl<3>};
  kInstances[select_instance(points.cols() - 1)](points, form, wave_real, wave_imag, real, imag);
}

void correlate(const CorrelationJob& job) {
  constexpr std::array kInstances{correlate_impl<0>, correlate_impl<1>, correlate_impl<2>,
                                  correlate_impl<3>};
  kInstances[select_instance(job.dim)](job);
}

}  // namespace spanfit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spanfit::internal {

HWY_EXPORT(fill_wave);
HWY_EXPORT(fill_derivative);
HWY_EXPORT(correlate);

void fill_wave(const Tile& points, const Complex* form, double* real, double* imag) {
  HWY_DYNAMIC_DISPATCH(fill_wave)(points, form, real, imag);
}

void fill_derivative(const Tile& points, const Complex* form, const double* wave_real,
                     const double* wave_imag, double* real, double* imag) {
  HWY_DYNAMIC_DISPATCH(fill_derivative)(points, form, wave_real, wave_imag, real, imag);
}

void correlate(const CorrelationJob& job) { HWY_DYNAMIC_DISPATCH(correlate)(job); }

}  // namespace spanfit::internal
#endif

// The sum of waves that the search modifies.
#pragma once

#include <string>
#include <vector>

#include "core/linalg/types.h"
#include "waves/data/size_limits.h"

namespace spanfit::internal {

/// Vectors of at most kMaxDim coordinates, with no heap allocation.
using Point = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::DontAlign, kMaxDim, 1>;
using ComplexPoint = Eigen::Matrix<Complex, Eigen::Dynamic, 1, Eigen::DontAlign, kMaxDim, 1>;

/// a·b with no conjugate, as in d·d = 1.
template <class A, class B>
Complex bilinear(const A& a, const B& b) {
  Complex sum = 0.0;
  for (Index i = 0; i < a.size(); ++i) sum += a(i) * b(i);
  return sum;
}

// These are not inline, because each Eigen expression on a Point is slow to compile.
Point get_real_part(const ComplexPoint& vector);
Point get_imag_part(const ComplexPoint& vector);
ComplexPoint make_complex_point(const Point& real, const Point& imag);
ComplexPoint make_complex_point(const Point& real);
ComplexPoint multiply_by_i(const Point& imag);
double compute_norm(const Point& vector);
double compute_norm(const ComplexPoint& vector);

/// The Euclidean norm of the elementwise product.
double compute_weighted_norm(const Point& vector, const Point& weights);

bool is_zero(const Point& vector);
bool has_imag_part(const ComplexPoint& vector);

/// For the decision log: "k = (1.5, -2+0.1i)".
std::string format_wavevector(const ComplexPoint& vector);

/// amplitude · exp(i vector·(u − anchor)), where u is a point minus the centre of the samples.
struct Wave {
  ComplexPoint vector;  ///< At the largest wavenumber, if there are several.
  /// The centroid of the wave's energy. Measuring from it prevents overflow under strong damping,
  /// and keeps the wave nearly orthogonal to its derivatives.
  Point anchor;
  ComplexVector amplitude;  ///< One for each column.
  bool damped = false;      ///< The imaginary part of `vector` is fitted.
  bool frozen = false;      ///< Never moved or pruned.
  /// For real data: the wave is at zero or the Nyquist frequency, so it equals its conjugate. It
  /// then has no phase, and the real part of `vector` is fixed.
  bool is_self_conjugate = false;
  bool is_on_band_edge = false;  ///< Re `vector` is constrained to the edge of the band.
  bool is_padding = false;       ///< Frozen by the search, and present only to reach `n_waves`.
  /// Noise power near this wavevector over the mean noise power. `noise_ratio` is biased high, for
  /// significance tests; `noise_power` is the best estimate, for standard errors.
  double noise_ratio = 1.0;
  double noise_power = 1.0;
  /// The highest residual peak next to the wave: 0 at the noise level, 1 at the significance
  /// threshold.
  double adjacent_peak_level = kInfinity;
  /// Residual power within a few resolution cells over that further out. Above 1 around a spectral
  /// line whose frequency drifts.
  double near_far_power_ratio = 1.0;

  Wave(ComplexPoint vector, Index column_count);
};

struct Field {
  std::vector<Wave> waves;
  Vector intercept;  ///< One for each column, or empty if the model has none.

  /// The factor on every wavevector. 1 unless the wave speed is fitted.
  double wavenumber_scale = 1.0;

  Index size() const { return std::ssize(waves); }
  Field copy_without_waves() const { return {{}, intercept, wavenumber_scale}; }
};

/// A direction in which one wave's vector can move. It adds a derivative column to the sweep.
struct Tangent {
  Index wave;
  ComplexPoint direction;
  bool is_wavenumber_scale = false;  ///< Derivative by `Field::wavenumber_scale`.
};

}  // namespace spanfit::internal

#include "helmholtz/trefftz/bessel.h"

#include <cmath>

#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

/// S(b) = ₀F₁(b; x) and S(b + 1) at each point, and their derivatives by b.
struct HypergeometricSeries {
  std::array<Eigen::ArrayXd, 2> value;
  std::array<Eigen::ArrayXd, 2> derivative;

  /// The power series suffers cancellation unless b is large relative to |x|. It is therefore
  /// summed at a large b, followed by the stable downward recurrence S(b − 1) = S(b) + x S(b + 1) /
  /// (b (b − 1)).
  HypergeometricSeries(double b, const Eigen::ArrayXd& x, bool with_derivative) {
    constexpr double kMaxArgumentRatio = 3.0;
    const double max_argument = std::fmin(-x.minCoeff(), square(kMaxCornerPhase));
    b = std::max(1.0, b);
    const auto steps =
        static_cast<int>(std::max(0.0, std::ceil(max_argument / kMaxArgumentRatio - b)));
    for (int i = 0; i < 2; ++i) {
      const double shifted_b = b + steps + i;
      Eigen::ArrayXd term = value[i] = Eigen::ArrayXd::Ones(x.size());
      derivative[i].setZero(x.size());
      double harmonic = 0.0;
      double bound = 1.0;
      for (int m = 1; bound > 0.01 * kEpsilon; ++m) {
        const double factor = 1.0 / (m * (shifted_b + m - 1));
        bound *= max_argument * factor;
        term *= factor * x;
        value[i] += term;
        harmonic += 1.0 / (shifted_b + m - 1);
        if (with_derivative) derivative[i] -= harmonic * term;
      }
    }
    for (int step = steps; step > 0; --step) {
      const double shifted_b = b + step;
      const double factor = 1.0 / (shifted_b * (shifted_b - 1.0));
      if (with_derivative) {
        derivative[1] = derivative[0] +
                        factor * x * (derivative[1] - (2.0 * shifted_b - 1.0) * factor * value[1]);
        derivative[0].swap(derivative[1]);
      }
      value[1] = value[0] + factor * x * value[1];
      value[0].swap(value[1]);
    }
  }
};

Complex get_complex_row(const Matrix& points, Index i) { return {points(i, 0), points(i, 1)}; }

Complex hankel1(double z) { return {::j1(z), ::y1(z)}; }

}  // namespace

Complex hankel0(double z) { return {::j0(z), ::y0(z)}; }

ComplexMatrix evaluate_corner_basis(const CornerSum& sum, double wavenumber,
                                    const PointFunctional& functional) {
  SPANFIT_ASSERT(sum.turns.size() == sum.exponents.size() && functional.x.cols() == 2);
  const Index rows = functional.x.rows();
  ComplexMatrix basis(rows, std::ssize(sum.exponents));
  if (rows == 0) return basis;
  // x is the argument of the series. `log_z_slope` and `x_slope` are directional derivatives.
  Eigen::ArrayXcd log_z(rows);
  Eigen::ArrayXd x(rows);
  Eigen::ArrayXcd log_z_slope = Eigen::ArrayXcd::Zero(rows);
  Eigen::ArrayXd x_slope = Eigen::ArrayXd::Zero(rows);
  for (Index i = 0; i < rows; ++i) {
    Complex offset = get_complex_row(functional.x, i) - sum.vertex;
    if (offset == 0.0)
      offset = 1e-100 * sum.axis;  // At the vertex, take the limit along the bisector.
    log_z(i) = {0.5 * std::log(std::norm(offset / sum.axis)), std::arg(offset / sum.axis)};
    x(i) = -0.25 * square(wavenumber) * std::norm(offset);
    if (functional.direction.size() == 0) continue;
    log_z_slope(i) = get_complex_row(functional.direction, i) / offset;
    x_slope(i) = 2.0 * x(i) * log_z_slope(i).real();
  }
  Eigen::ArrayXcd value(rows);
  Eigen::ArrayXcd slope(rows);
  for (Index j = 0; j < basis.cols(); ++j) {
    const double nu = sum.exponents[j];
    if (j == 0 || nu != sum.exponents[j - 1]) {
      const bool is_integer = nu == std::round(nu);
      const double b = nu + 1.0;
      const HypergeometricSeries series(b, x, is_integer);
      for (Index i = 0; i < rows; ++i) {
        const Complex power = std::exp(nu * log_z(i));
        const Complex power_x_slope = power * x_slope(i);
        value(i) = power * series.value[0](i);
        slope(i) = nu * log_z_slope(i) * value(i) + power_x_slope * series.value[1](i) / b;
        if (!is_integer) continue;
        // For an integer order, use the derivative by ν.
        slope(i) = log_z(i) * slope(i) +
                   log_z_slope(i) * (value(i) + nu * power * series.derivative[0](i)) +
                   power_x_slope * (series.derivative[1](i) - series.value[1](i) / b) / b;
        value(i) = log_z(i) * value(i) + power * series.derivative[0](i);
      }
    }
    for (Index i = 0; i < rows; ++i) {
      basis(i, j) =
          functional.value * (sum.turns[j] * value(i)).real() + (sum.turns[j] * slope(i)).real();
    }
  }
  return basis;
}

ComplexMatrix evaluate_outgoing_basis(const OutgoingSum& sum, double wavenumber,
                                      const PointFunctional& functional) {
  SPANFIT_ASSERT(sum.coef.empty() || (sum.coef.size() % 2 == 1 && sum.radius > 0.0));
  const Index order = std::ssize(sum.coef) / 2;
  ComplexMatrix basis(functional.x.rows(), std::ssize(sum.coef));
  if (basis.size() == 0) return basis;
  // H overflows at high orders, so store only the ratios H(n + 1) / H(n) at `sum.radius`.
  const double reference_phase = wavenumber * sum.radius;
  const Complex reference_hankel = hankel0(reference_phase);
  std::vector<Complex> ratios{hankel1(reference_phase) / reference_hankel};
  std::vector<Complex> inverses{1.0 / ratios[0]};
  for (Index n = 1; n <= order; ++n) {
    ratios.push_back(2.0 * static_cast<double>(n) / reference_phase - inverses.back());
    inverses.push_back(1.0 / ratios.back());
  }
  for (Index i = 0; i < basis.rows(); ++i) {
    const Complex offset = get_complex_row(functional.x, i) - sum.centre;
    const double radius = std::abs(offset);
    const double z = wavenumber * radius;
    // The direction divided by r: radial in the real part, and angular in the imaginary part.
    const Complex polar_direction =
        functional.direction.size() > 0 ? get_complex_row(functional.direction, i) / offset : 0.0;
    Complex current = hankel0(z) / reference_hankel;
    Complex next = hankel1(z) / reference_hankel;  // Both are divided by H(n) at `sum.radius`.
    Complex phase_factor = 1.0;
    for (Index n = 0; n <= order; ++n) {
      const auto degree = static_cast<double>(n);
      const Complex radial =
          functional.value * current + polar_direction.real() * (degree * current - z * next);
      const Complex angular = Complex(0.0, degree * polar_direction.imag()) * current;
      basis(i, order + n) = phase_factor * (radial + angular);
      basis(i, order - n) = std::conj(phase_factor) * (radial - angular);
      const Complex second_next = 2.0 * (degree + 1.0) / z * next - current;
      current = next * inverses[n];
      next = second_next * inverses[n];
      phase_factor *= offset / radius;
    }
  }
  return basis;
}

}  // namespace spanfit::internal

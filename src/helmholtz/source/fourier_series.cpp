#include "helmholtz/source/fourier_series.h"

#include <algorithm>
#include <numeric>

#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "helmholtz/linalg/dense.h"
#include "waves/spectrum/candidates.h"

namespace spanfit::internal {
namespace {

/// The first grid is finer than the equation's dense points. The last takes about a second.
constexpr double kMinGridPoints = 1 << 15;
constexpr double kMaxGridPoints = 1 << 21;
/// A larger ratio needs more waves for the source, and a smaller one more for the window.
constexpr double kWindowedExtensionRatio = 1.7;

/// A uniform grid on a periodic box, and the same number of waves, with half-integer indices.
class PeriodicBox {
 public:
  PeriodicBox(const Equation& equation, double extension_ratio, double points)
      : equation_(equation) {
    const Eigen::ArrayXd width = extension_ratio * equation.half_width;
    const double density = std::pow(points / width.prod(), 1.0 / static_cast<double>(width.size()));
    constexpr double kMaxAxisPoints = 2048.0;  // The DFT matrix has the square of this size.
    grid_.count = 2 * (0.5 * (density * width).min(kMaxAxisPoints)).ceil().cast<Index>();
    grid_.first = -grid_.count / 2;
    grid_.step = kPi / width;
    spacing_ = 2.0 * width / grid_.count.cast<double>();
  }

  Index size() const { return grid_.size(); }
  Point get_wavevector(Index i) const { return grid_.at(i) + 0.5 * grid_.step; }
  double get_volume() const { return static_cast<double>(size()) * spacing_.prod(); }
  /// Weights each coefficient of a residual by its effect on the field, relative to a resonant
  /// wave. The gradient of its particular solution scales as 1 / |w|.
  ComplexVector apply_weights(ComplexVector coef) const {
    const double reference_wavenumber =
        equation_.wavenumber + 2.0 * kPi / equation_.half_width.maxCoeff();
    for (Index i = 0; i < size(); ++i)
      coef(i) *= std::min(1.0, reference_wavenumber / get_wavevector(i).norm());
    return coef;
  }
  double get_symbol(Index i, int material = 0) const {
    return square(equation_.problem.get_wavenumber(material)) - get_wavevector(i).squaredNorm();
  }

  /// The source on the grid shifted by `shift` steps. Outside the domain's box, the window is
  /// erfc(t) / 2 for t from −`steepness` to `steepness`, or zero if `steepness` is zero.
  ComplexVector sample_source(double shift, double steepness) const {
    Matrix x(size(), spacing_.size());
    Vector window(size());
    std::vector<Index> inside;
    for (Index i = 0; i < size(); ++i) {
      const Point u = ((grid_.position(i) + grid_.first).cast<double>() + shift) * spacing_.array();
      double window_value = 1.0;
      for (Index a = 0; a < u.size(); ++a) {
        const double overhang =
            (std::abs(u(a)) / equation_.half_width(a) - 1.0) / (kWindowedExtensionRatio - 1.0);
        if (overhang >= 0.0)
          window_value *=
              steepness > 0.0 ? 0.5 * std::erfc(steepness * (2.0 * overhang - 1.0)) : 0.0;
      }
      if (window_value == 0.0) continue;
      window(std::ssize(inside)) = window_value;
      x.row(std::ssize(inside)) = equation_.centre + u;
      inside.push_back(i);
    }
    const ComplexVector sampled = evaluate_user_function(equation_.problem.definition.source,
                                                         x.topRows(std::ssize(inside)), "source");
    ComplexVector values = ComplexVector::Zero(size());
    for (Index j = 0; j < sampled.size(); ++j) values(inside[j]) = sampled(j) * window(j);
    return values;
  }

  /// The DFT: coefficients of the waves that interpolate `values` on the shifted grid.
  ComplexVector transform(ComplexVector values, double shift) const {
    for (Index a = spacing_.size() - 1; a >= 0; --a) {  // Each pass rotates the axes.
      check_cancellation();
      const Index n = grid_.count(a);
      const auto get_index = [&](Index i, double offset) {
        return static_cast<double>(i + grid_.first(a)) + offset;
      };
      ComplexMatrix waves(n, n);
      for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < n; ++i) {
          const double turns =
              std::remainder(get_index(i, shift) * get_index(j, 0.5), n) / static_cast<double>(n);
          waves(i, j) = std::polar(1.0 / static_cast<double>(n), -2.0 * kPi * turns);
        }
      }
      const ComplexMatrix transformed =
          Eigen::Map<ComplexMatrix>(values.data(), n, size() / n).transpose() * waves;
      std::copy_n(transformed.data(), transformed.size(), values.data());
    }
    return values;
  }

 private:
  const Equation& equation_;
  Candidates grid_;
  Point spacing_;
};

/// The extension ratio, near `min_ratio`, that keeps the waves farthest from the zeros of the
/// symbol.
double choose_extension_ratio(const Equation& equation, double min_ratio) {
  const int materials = static_cast<int>(equation.problem.definition.materials.size());
  double wavenumber = 0.0;
  for (int m = 0; m <= materials; ++m)
    wavenumber = std::max(wavenumber, equation.problem.get_wavenumber(m));
  const Eigen::ArrayXd waves =
      2.0 * min_ratio * wavenumber * equation.half_width.array() / kPi + 4.0;
  std::pair<double, double> best{-1.0, 1.0};
  for (const double factor : {1.0, 1.007, 1.017, 1.031, 1.047, 1.071}) {
    const double extension_ratio = factor * min_ratio;
    const PeriodicBox box(equation, extension_ratio, std::min(waves.prod(), kMaxGridPoints));
    double min_symbol = kInfinity;
    for (Index i = 0; i < box.size(); ++i) {
      for (int m = 0; m <= materials; ++m)
        min_symbol = std::min(min_symbol, std::abs(box.get_symbol(i, m)));
    }
    best = std::max(best, {min_symbol, extension_ratio});
  }
  return best.second;
}

bool reaches_boundary(const Equation& equation, double threshold) {
  constexpr double kDepth = 1e-7;
  return std::ranges::any_of(equation.get_dense_points().facets, [&](const Nodes& nodes) {
    if (nodes.x.rows() == 0) return false;
    const Matrix x = nodes.x - kDepth * equation.half_width.maxCoeff() * nodes.normal;
    return evaluate_user_function(equation.problem.definition.source, x, "source")
               .cwiseAbs()
               .maxCoeff() > threshold;
  });
}

/// Keeps the largest terms of `series`. `validation` is the series from a shifted grid. The
/// estimate's `data_norm` and `relative_error` are weighted by `apply_weights`.
FreeWaveFit truncate_series(const Equation& equation, const PeriodicBox& box,
                            const ComplexVector& series, ComplexVector validation, double tol,
                            bool is_real) {
  // Conjugate waves are at opposite ends of the series, and a real source needs one of each pair.
  const Index copies = is_real ? 2 : 1;
  // Normalised, since the squares of the source's values may overflow or underflow.
  const ComplexVector weighted = box.apply_weights(series);
  const Vector energy =
      static_cast<double>(copies) * compute_energy_fractions(weighted).head(box.size() / copies);
  const double total_norm = compute_stable_norm(weighted);
  std::vector<Index> order(energy.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](Index i) { return energy(i); });
  const double aliasing =
      total_norm > 0.0
          ? square(compute_stable_norm(box.apply_weights(series - validation)) / total_norm)
          : 0.0;
  double energy_budget = std::max(0.5 * square(tol) * energy.sum(), aliasing);
  while (!order.empty() && (energy_budget -= energy(order.back())) >= 0.0) order.pop_back();
  FreeWaveFit fit;
  fit.estimate.is_size_limited = std::ssize(order) > equation.problem.options.max_waves;
  if (fit.estimate.is_size_limited) order.resize(equation.problem.options.max_waves);

  Matrix vectors(order.size(), equation.centre.size());
  for (Index j = 0; j < vectors.rows(); ++j) vectors.row(j) = box.get_wavevector(order[j]);
  fit.sum = make_fixed_waves(equation.centre, vectors);
  // The norm over the box bounds that over the domain.
  const double volume_ratio = box.get_volume() / equation.get_dense_points().interior.weight.sum();
  const double scale = std::sqrt(std::max(1.0, volume_ratio)) / equation.operator_scale;
  fit.estimate.data_norm = scale * compute_stable_norm(box.apply_weights(validation));
  for (Index j = 0; j < vectors.rows(); ++j) {
    const Index i = order[j];
    fit.sum.coef[j] = static_cast<double>(copies) * series(i) / box.get_symbol(i);
    validation(i) -= series(i);
    if (is_real) validation(box.size() - 1 - i) -= std::conj(series(i));
  }
  fit.estimate.interior_residual = scale * compute_stable_norm(validation);
  fit.estimate.relative_error =
      scale * compute_stable_norm(box.apply_weights(validation)) / fit.estimate.data_norm;
  return fit;
}

/// Refines the grid until the series is resolved to `tol`, relative to the source on the whole box.
std::optional<FreeWaveFit> solve_by_fourier_series(const Equation& equation, double tol,
                                                   double steepness) {
  const double extension_ratio =
      choose_extension_ratio(equation, steepness > 0.0 ? kWindowedExtensionRatio : 1.0);
  constexpr double kFitShift = 0.5;
  constexpr double kValidationShift = 0.125;  // No alias below the eighth matches at this shift.
  for (double points = kMinGridPoints;; points *= 4.0) {
    const PeriodicBox box(equation, extension_ratio, points);
    ComplexVector series;
    ComplexVector validation;
    try {
      series = box.sample_source(kFitShift, steepness);
      validation = box.sample_source(kValidationShift, steepness);
    } catch (const std::exception&) {
      // The source need not be finite, or even defined, outside the domain.
      log_step("fourier_series", "the source cannot be evaluated on the periodic box");
      return {};
    }
    series = box.transform(std::move(series), kFitShift);
    validation = box.transform(std::move(validation), kValidationShift);
    const double aliasing = compute_stable_norm(box.apply_weights(series - validation));
    const double max_aliasing = 0.5 * tol * compute_stable_norm(box.apply_weights(series));
    const bool is_resolved = aliasing < max_aliasing;
    log_step("fourier_series", "{} grid points, aliasing = {:.4g}, threshold {:.4g}: {}",
             box.size(), aliasing, max_aliasing, is_resolved ? "resolved" : "not resolved");
    const bool is_last = is_resolved || points >= kMaxGridPoints;
    if (compute_stable_norm(validation) == 0.0) {
      if (is_last) return {};
      continue;
    }
    FreeWaveFit fit = truncate_series(equation, box, series, validation, tol, equation.is_real);
    if (!is_last && !fit.estimate.is_size_limited) continue;
    fit.estimate.is_size_limited = fit.estimate.is_size_limited || !is_resolved;
    return fit;
  }
}

}  // namespace

std::optional<FreeWaveFit> solve_compact_source(const Equation& equation, double tol) {
  const double source_rms =
      equation.operator_scale * compute_stable_norm(equation.get_dense_rows().values);
  if (reaches_boundary(equation, tol * source_rms)) {
    log_step("fourier_series", "the source exceeds {:.4g} on the boundary", tol * source_rms);
    return {};
  }
  return solve_by_fourier_series(equation, tol, 0.0);
}

std::optional<FreeWaveFit> solve_windowed_source(const Equation& equation, double tol) {
  constexpr double kMargin = 0.3;  // The source may be larger outside the domain than in it.
  const double steepness = std::sqrt(-std::log(kMargin * tol));
  std::optional<FreeWaveFit> fit = solve_by_fourier_series(equation, kMargin * tol, steepness);
  if (!fit) return {};
  const double data =
      std::min(fit->estimate.data_norm, compute_stable_norm(equation.get_dense_rows().values));
  fit->estimate.relative_error =
      fit->estimate.relative_error * fit->estimate.data_norm / data + 0.5 * std::erfc(steepness);
  fit->estimate.data_norm = data;
  return fit;
}

}  // namespace spanfit::internal

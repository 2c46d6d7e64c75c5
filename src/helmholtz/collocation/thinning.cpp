#include "helmholtz/collocation/thinning.h"

#include <algorithm>
#include <numeric>

#include "core/linalg/factorize.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

WaveSum select_fixed_waves(const WaveSum& sum, const std::vector<Index>& kept) {
  return make_fixed_waves(to_vector(sum.centre),
                          gather_rows(to_matrix(sum.wavevectors), kept).real());
}

/// Returns the sorted indices of the waves that remain when one more removal would take the squared
/// error above `budget`. `factor` is the QR factor of their columns, followed by the projected
/// target.
template <class Scalar>
std::vector<Index> eliminate_waves(const MatrixOf<Scalar>& factor, double budget) {
  using Column = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
  constexpr Index kColumnsPerWave = 3 - kParts<Scalar>;
  const Index n = factor.rows();
  SPANFIT_ASSERT(factor.cols() == n + 1 && n % kColumnsPerWave == 0);
  // Removing a function projects its dual vector out of the target and out of the other duals.
  MatrixOf<Scalar> duals =
      solve_upper_adjoint<Scalar>(factor.leftCols(n), MatrixOf<Scalar>::Identity(n, n));
  const Column target = factor.col(n);
  std::vector<Index> remaining(n / kColumnsPerWave);
  std::iota(remaining.begin(), remaining.end(), 0);
  while (remaining.size() > 1) {
    check_cancellation();
    const Index size = kColumnsPerWave * std::ssize(remaining);
    const Column coef = duals.leftCols(size).adjoint() * target;
    Vector losses(remaining.size());
    for (Index j = 0; j < losses.size(); ++j) {
      const double first_norm_squared = duals.col(kColumnsPerWave * j).squaredNorm();
      losses(j) = std::norm(coef(kColumnsPerWave * j)) / first_norm_squared;
      if constexpr (kColumnsPerWave == 2) {
        const double projection = duals.col(2 * j).dot(duals.col(2 * j + 1)) / first_norm_squared;
        const double second_norm_squared = duals.col(2 * j + 1).squaredNorm();
        losses(j) += square(coef(2 * j + 1) - projection * coef(2 * j)) /
                     std::max(second_norm_squared - square(projection) * first_norm_squared,
                              kEpsilon * second_norm_squared);
      }
    }
    Index weakest = 0;
    if (!((budget -= losses.minCoeff(&weakest)) >= 0.0)) break;
    remaining[weakest] = remaining.back();
    remaining.pop_back();
    for (Index part = 0; part < kColumnsPerWave; ++part) {
      duals.col(kColumnsPerWave * weakest + part).swap(duals.col(size - kColumnsPerWave + part));
    }
    for (Index last = size - 1; last >= size - kColumnsPerWave; --last) {
      const Column unit = duals.col(last).normalized();
      const Column overlap = duals.leftCols(last).adjoint() * unit;
      duals.leftCols(last).noalias() -= unit * overlap.adjoint();
    }
  }
  std::ranges::sort(remaining);
  return remaining;
}

/// A subset of the waves of `full` that approximates its field to the relative error `distance`.
template <class Scalar>
WaveSum select_waves_within(const Equation& equation, const FreeWaveFit& full, double distance,
                            double resolved_wavenumber) {
  constexpr Index kColumnsPerWave = 3 - kParts<Scalar>;
  std::vector<Index> order(full.sum.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](Index j) { return std::abs(full.sum.coef[j]); });
  const WaveSum sorted = select_fixed_waves(full.sum, order);
  const Index n = kColumnsPerWave * sorted.size();
  const WaveRows values(make_rms_rows(equation.make_points(2 * n, resolved_wavenumber).interior),
                        equation.is_real);
  MatrixOf<Scalar> augmented(values.size() + n, n + 1);
  values.fill_basis(sorted, augmented);
  const ComplexVector field = values.apply(full.sum) / full.estimate.field_norm;
  if constexpr (kColumnsPerWave == 2) {
    augmented.col(n).head(values.size()) = field.real();
  } else {
    augmented.col(n).head(values.size()) = field;
  }
  constexpr double kRidgeFraction = 0.01;  // Fraction of `distance`.
  augmented.bottomRows(n) = kRidgeFraction * distance * MatrixOf<Scalar>::Identity(n, n + 1);
  triangularize(augmented, n);

  // Truncate the weakest waves in one step, using a small fraction of the budget.
  constexpr double kTruncationFraction = 0.01;
  const auto get_truncation_loss = [&](Index size) {
    return augmented.col(n).tail(augmented.rows() - size).squaredNorm();
  };
  Index size = n;
  while (size > kColumnsPerWave &&
         get_truncation_loss(size - kColumnsPerWave) <
             get_truncation_loss(n) + kTruncationFraction * square(distance))
    size -= kColumnsPerWave;
  MatrixOf<Scalar> factor(size, size + 1);
  factor.leftCols(size) = augmented.topLeftCorner(size, size);
  factor.col(size) = augmented.col(n).head(size);
  const std::vector<Index> kept =
      eliminate_waves(factor, square(distance) - get_truncation_loss(size));

  MatrixOf<Scalar> columns(size, kColumnsPerWave * kept.size());
  for (Index j = 0; j < std::ssize(kept); ++j) {
    columns.middleCols(kColumnsPerWave * j, kColumnsPerWave) =
        factor.middleCols(kColumnsPerWave * kept[j], kColumnsPerWave);
  }
  WaveSum thinned = select_fixed_waves(sorted, kept);
  const ComplexVector coef = full.estimate.field_norm *
                             to_wave_coef(solve_least_squares<Scalar>(columns, factor.col(size)));
  thinned.coef.assign(coef.begin(), coef.end());
  return thinned;
}

}  // namespace

FreeWaveFit thin_waves(const Equation& equation, const FreeWaveFit& full, double tol) {
  // The error is larger between the fitted points and at the boundary than at the fitted points.
  constexpr double kSafetyFactor = 0.5;
  constexpr Index kCheckPoints = 4096;
  const double distance =
      kSafetyFactor * std::sqrt(square(tol) - square(full.estimate.relative_error));
  if (full.estimate.field_norm == 0.0 || !(distance > 0.0)) return full;
  const Index lattice_size =
      full.sum.size() - (equation.centre.size() + 1) * full.high_frequency_count;
  const double resolved_wavenumber =
      compute_row_norms(to_matrix(full.sum.wavevectors)).head(lattice_size).maxCoeff();
  WaveSum sum = equation.is_real
                    ? select_waves_within<double>(equation, full, distance, resolved_wavenumber)
                    : select_waves_within<Complex>(equation, full, distance, resolved_wavenumber);
  const WaveRows values(make_rms_rows(equation.make_interior_points(kCheckPoints).interior),
                        equation.is_real);
  // The error of `full` is orthogonal to its span, and the thinning error lies within it.
  const double error = std::hypot(
      full.estimate.relative_error,
      compute_stable_norm(values.apply(sum) - values.apply(full.sum)) / full.estimate.field_norm);
  log_step("thin_waves", "{} of {} waves remain", sum.size(), full.sum.size());
  log_decision("thin_waves", "estimated_error", error, tol, error <= tol ? "accepted" : "rejected");
  if (!(error <= tol)) return full;
  FreeWaveFit thinned = validate_free_waves(equation, std::move(sum), resolved_wavenumber);
  thinned.estimate.relative_error = error;
  thinned.high_frequency_count = std::min(full.high_frequency_count, thinned.sum.size());
  return thinned;
}

}  // namespace spanfit::internal

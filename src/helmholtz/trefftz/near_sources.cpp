#include "helmholtz/trefftz/near_sources.h"

#include <optional>

#include "core/linalg/factorize.h"

namespace spanfit::internal {
namespace {

/// Number of Chebyshev terms beyond those needed to resolve the wavenumber.
constexpr double kTailTerms = 80.0;
/// Maximum of k times the extent, since the cost of a series is quadratic in its length.
constexpr double kMaxSearchPhase = 2000.0;
/// The last kAliasedTerms are aliased. Terms below kMinRelativeTerm of the largest are round-off.
constexpr Index kAliasedTerms = 24;
constexpr double kMinRelativeTerm = 1e-11;
constexpr Index kFittedTerms = 12;
/// Maximum relative residual of the recurrence, for the tail to count as a single singularity.
constexpr double kMaxRecurrenceError = 0.02;
/// Range of distances, in half lengths of the side. A nearer singularity is a kink in the data, and
/// plane waves resolve a farther one.
constexpr double kMinSourceDistance = 0.01;
constexpr double kMaxSourceDistance = 0.7;

/// Unnormalised Chebyshev coefficients, from `values` at the Chebyshev points `t`.
ComplexVector compute_chebyshev_series(const Eigen::ArrayXd& t, const ComplexVector& values) {
  ComplexVector series(t.size());
  Eigen::ArrayXd previous = t;
  Eigen::ArrayXd current = Eigen::ArrayXd::Ones(t.size());
  for (Complex& term : series) {
    term = (current * values.array()).sum();
    previous = 2.0 * t * current - previous;
    previous.swap(current);
  }
  return series;
}

/// The singularity in the upper half plane, if the terms from index `first` show exactly one.
std::optional<Complex> locate_singularity(const ComplexVector& series, Index first) {
  const double noise_floor = kMinRelativeTerm * series.cwiseAbs().maxCoeff();
  Index end = series.size() - kAliasedTerms;
  while (end > first && series.segment(end - 3, 3).norm() <= noise_floor) --end;
  if (end < first + kFittedTerms + 2) return {};
  // Fit a two-term linear recurrence with real coefficients.
  Matrix rows(2 * kFittedTerms, 3);
  for (Index i = 0; i < kFittedTerms; ++i) {
    const ComplexVector triple = series.segment(end - 3 - i, 3).normalized();
    for (Index j = 0; j < 3; ++j) {
      rows(2 * i, j) = triple(j).real();
      rows(2 * i + 1, j) = triple(j).imag();
    }
  }
  const Vector recurrence = solve_least_squares<double>(rows.leftCols(2), rows.col(2));
  const double recurrence_error =
      (rows.leftCols(2) * recurrence - rows.col(2)).norm() / rows.col(2).norm();
  if (!(recurrence_error < kMaxRecurrenceError)) return {};
  const Complex ratio =
      0.5 * (recurrence(1) + std::sqrt(Complex(square(recurrence(1)) + 4.0 * recurrence(0))));
  const Complex point = 0.5 * (ratio + 1.0 / ratio);
  return Complex(point.real(), std::abs(point.imag()));
}

}  // namespace

std::vector<NearDisk> find_near_sources(const CellTask& task) {
  const Mesh& mesh = *task.problem.mesh;
  std::vector<NearDisk> sources;
  if (mesh.dim() != 2 || task.problem.definition.domain.boundary.points.rows > 0) return sources;
  std::vector<Sampling> samplings;
  for (const Region& region : mesh.cells) {
    if (task.problem.get_wavenumber(region.material) * mesh.get_extent() > kMaxSearchPhase)
      return sources;
    samplings.push_back(
        {.wavenumber = task.problem.get_wavenumber(region.material), .extra_points = kTailTerms});
  }
  for (const FacetRows& rows : Skeleton(task.problem, mesh, samplings, task.particular).rows) {
    const auto& [x, weight, normals] = rows.nodes;
    const Index last = x.rows() - 1;
    if (rows.facet.other != kOutside || !normals.row(0).isApprox(normals.row(last))) continue;
    const auto get_row = [](const Matrix& matrix, Index i) {
      return Complex(matrix(i, 0), matrix(i, 1));
    };
    const Complex midpoint = 0.5 * (get_row(x, 0) + get_row(x, last));
    const double outermost = std::cos(0.5 * kPi / static_cast<double>(x.rows()));
    const Complex half_side = (get_row(x, last) - midpoint) / outermost;
    Eigen::ArrayXd t(x.rows());
    for (Index i = 0; i <= last; ++i) {
      t(i) = ((get_row(x, i) - midpoint) * std::conj(half_side)).real() / std::norm(half_side);
    }
    const double half_length = std::sqrt(std::norm(half_side));
    const double phase = samplings[rows.facet.cell].wavenumber * half_length;
    const std::optional<Complex> point =
        locate_singularity(compute_chebyshev_series(t, rows.values.cwiseQuotient(rows.row_weight)),
                           std::lround(phase) + 3);
    if (!point || !(point->imag() > kMinSourceDistance && point->imag() < kMaxSourceDistance))
      continue;
    const double depth = point->imag() * half_length;
    sources.push_back(
        {midpoint + point->real() * half_side + depth * get_row(normals, 0), 0.9 * depth, depth});
  }
  return sources;
}

}  // namespace spanfit::internal

#include "helmholtz/collocation/lattice.h"

#include <algorithm>
#include <numeric>

#include "core/linalg/factorize.h"
#include "core/runtime/parallel.h"
#include "helmholtz/heuristics.h"
#include "helmholtz/linalg/dense.h"
#include "waves/spectrum/candidates.h"

namespace spanfit::internal {
namespace {

/// Lattice steps beyond the equation's wavenumber that are needed to resolve homogeneous solutions.
constexpr double kMinMargin = 2.0;

constexpr Index kNormPoints = 512;

/// Subspace iteration on M R⁻¹, where M evaluates the waves and R is the QR factor of their rows.
template <class Scalar>
WeakModes compute_weak_modes(const Equation& equation, const WaveSum& sum,
                             const MatrixOf<Scalar>& factor, double ridge) {
  using Dense = MatrixOf<Scalar>;
  const WaveRows norm_rows(make_rms_rows(equation.make_interior_points(kNormPoints).interior),
                           equation.is_real);
  Dense values(norm_rows.size(), factor.cols());
  norm_rows.fill_basis(sum, values);
  constexpr Index kExtraVectors = 6;  // Extra vectors, so that the last mode converges.
  const Index subspace_size =
      std::min({kWeakModeCount + kExtraVectors, factor.cols(), norm_rows.size()});
  std::mt19937_64 random(subspace_size);
  std::normal_distribution<double> normal;
  Decomposition<Scalar> range{{}, Dense(norm_rows.size(), subspace_size)};
  for (Index i = 0; i < range.vectors.size(); ++i) range.vectors(i) = normal(random);
  Decomposition<Scalar> rows;
  Dense coef;
  for (int step = 0; step < 2; ++step) {
    rows = compute_left_singular_vectors<Scalar>(
        solve_upper_adjoint<Scalar>(factor, values.adjoint() * range.vectors));
    coef = solve_upper<Scalar>(factor, rows.vectors);
    if (step == 0) range = compute_left_singular_vectors<Scalar>(values * coef);
  }
  const Index mode_count = std::min(kWeakModeCount, subspace_size);
  // The mode's rows and its ridge term have a joint norm of one. If the ridge term dominates, the
  // true amplification is too large to measure.
  constexpr double kMaxRidgeFraction = 0.5;
  constexpr double kMinSingularAmplification = 1e4;
  return {
      sum, to_wave_coef(Dense(coef.leftCols(mode_count))), rows.values.head(mode_count),
      rows.values(0) > kMinSingularAmplification && ridge * coef.col(0).norm() > kMaxRidgeFraction};
}

template <class Scalar>
LatticeFit solve_lattice(const Equation& equation, const Lattice& lattice, double ridge) {
  const Index n = count_basis_functions(equation, lattice.sum);
  const CollocationRows rows = equation.assemble_rows(equation.make_points(
      std::lround(kLatticeOversampling * static_cast<double>(n)), lattice.resolved_wavenumber));
  const Index count = rows.x.rows();
  // Update the QR factor with one block of rows at a time, to bound the memory for many samples.
  const Index block_rows = std::max<Index>(4 * n, 4096);
  MatrixOf<Scalar> factor = ridge * MatrixOf<Scalar>::Identity(n + 1, n + 1);
  for (Index first = 0; first < count; first += block_rows) {
    const Index size = std::min(block_rows, count - first);
    MatrixOf<Scalar> augmented(size, n + 1);
    WaveRows({rows.x.middleRows(first, size), rows.factors.middleRows(first, size), {}},
             equation.is_real)
        .fill_basis(lattice.sum, augmented);
    if constexpr (kParts<Scalar> == 1) {
      augmented.col(n).head(size) = rows.values.segment(first, size).real();
    } else {
      augmented.col(n).head(size) = rows.values.segment(first, size);
    }
    update_qr(factor, std::move(augmented));
  }
  const MatrixOf<Scalar> projected_values = factor.col(n).head(n);
  factor = MatrixOf<Scalar>(factor.topLeftCorner(n, n));
  LatticeFit fit{lattice.sum, {}};
  const ComplexVector coef = to_wave_coef(solve_upper(factor, projected_values));
  fit.sum.coef.assign(coef.begin(), coef.end());
  if (!equation.is_interior_only)
    fit.modes = compute_weak_modes(equation, lattice.sum, factor, ridge);
  return fit;
}

}  // namespace

Index get_max_lattice_functions(const Equation& equation) {
  return equation.is_real ? kMaxRealLatticeFunctions : kMaxComplexLatticeFunctions;
}

Lattice make_lattice(const Equation& equation, double extension_ratio, Index basis_size) {
  SPANFIT_ASSERT(extension_ratio >= 1.0 && basis_size > 0);
  const Index dim = equation.centre.size();
  const Eigen::ArrayXd width = equation.half_width;
  const Eigen::ArrayXd step = kPi / (extension_ratio * width);
  // The waves fill an ellipsoid of indices. A short axis needs nearly the margin of a long one.
  const Eigen::ArrayXd shape = (width / width.maxCoeff()).pow(1.0 / 3.0);
  const auto get_radii = [&](double margin) -> Eigen::ArrayXd {
    return equation.wavenumber / step + margin * shape;
  };
  const auto get_volume = [&](double margin) {
    return (dim == 2 ? kPi : 4.0 * kPi / 3.0) * get_radii(margin).prod();
  };
  double margin = kMinMargin;
  if (get_volume(margin) > static_cast<double>(basis_size)) return {};
  while (get_volume(margin) < static_cast<double>(basis_size)) margin *= 1.01;
  const Eigen::ArrayXd radii = get_radii(margin);

  // Indices are half-integers, so that no wave is its own conjugate.
  Candidates grid;
  grid.step = step;
  grid.first = -(radii + 1.0).cast<Index>();
  grid.count = -2 * grid.first;
  if (equation.is_real) grid.count(0) /= 2;
  Matrix vectors(grid.size(), dim);
  Vector distance(grid.size());
  for (Index i = 0; i < grid.size(); ++i) {
    const Point corner = grid.at(i);
    distance(i) = 0.0;
    for (Index a = 0; a < dim; ++a) {
      vectors(i, a) = corner(a) + 0.5 * step(a);
      distance(i) += square(vectors(i, a) / (step(a) * radii(a)));
    }
  }
  std::vector<Index> order(grid.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return distance(i); });
  order.resize(std::min(grid.size(), basis_size / (equation.is_real ? 2 : 1)));
  return {make_fixed_waves(equation.centre, gather_rows(vectors, order)),
          kPi * radii.maxCoeff() / width.maxCoeff()};
}

LatticeFit fit_lattice(const Equation& equation, const Lattice& lattice, double tol) {
  // The ridge is small enough not to bias the solution or to mask a sharp resonance. Without
  // boundary conditions it is larger, since only the ridge bounds the field.
  const double ridge = equation.is_interior_only ? std::clamp(1e-3 * tol, 1e-14, 1e-7)
                                                 : std::clamp(1e-4 * tol, 1e-14, 1e-9);
  return equation.is_real ? solve_lattice<double>(equation, lattice, ridge)
                          : solve_lattice<Complex>(equation, lattice, ridge);
}

}  // namespace spanfit::internal

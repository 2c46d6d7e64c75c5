#include "core/varpro/projection.h"

#include <optional>

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

/// Past this condition number of the normalised Gram matrix, Cholesky leaves too few digits of the
/// Hessian for fast convergence.
constexpr double kMaxCholeskyCondition = 1e11;
/// QR treats what is below this fraction of a column's norm as round-off, so that dependent
/// functions get modest coefficients.
constexpr double kRankTolerance = 1e-15;
/// A pass is repeated, from its own answer, while round-off may exceed this fraction of the cost.
constexpr double kCostAccuracy = 1e-9;
constexpr int kMaxPasses = 3;
/// A cached Gram matrix is used while its relative error times its condition number is below this,
/// which then bounds the relative error of a step.
constexpr double kMaxCachedGramError = 0.02;
/// With fewer feature entries, a pass is too cheap for its Gram matrix to be worth caching.
constexpr Index kMinEntriesToCache = 1 << 16;

template <class Scalar>
Scalar to_scalar(Complex value) {
  if constexpr (kParts<Scalar> == 1) {
    return value.real();
  } else {
    return value;
  }
}

/// Inner products of whole columns from those of their parts.
template <class Scalar>
MatrixOf<Scalar> join_products(Matrix split) {
  if constexpr (kParts<Scalar> == 1) {
    return split;
  } else {
    ComplexMatrix joined(split.rows() / 2, split.cols() / 2);
    for (Index j = 0; j < joined.cols(); ++j) {
      for (Index i = 0; i < joined.rows(); ++i) {
        joined(i, j) = {split(2 * i, 2 * j) + split(2 * i + 1, 2 * j + 1),
                        split(2 * i, 2 * j + 1) - split(2 * i + 1, 2 * j)};
      }
    }
    return joined;
  }
}

/// A lower bound, usually close, on the condition number of R*R once its diagonal is scaled to one.
template <class Scalar>
double estimate_scaled_condition(const MatrixOf<Scalar>& triangle) {
  // Solves R* v = ±(column norms), choosing each sign to make v grow, as LINPACK does.
  Eigen::Matrix<Scalar, Eigen::Dynamic, 1> probe(triangle.cols());
  double largest = 1.0;
  for (Index j = 0; j < triangle.cols(); ++j) {
    const Scalar known = triangle.col(j).head(j).dot(probe.head(j));
    const double norm = triangle.col(j).head(j + 1).norm();
    probe(j) = -(known + std::copysign(norm, std::real(known))) / triangle(j, j);
    largest = std::max(largest, std::norm(probe(j)));
  }
  return largest;
}

/// The correction δ to a guess from one pass: with R = projection.factor, δ = R⁻¹ explained, and
/// the cost falls by ‖explained‖².
template <class Scalar>
struct PassResult {
  Projection<Scalar> projection;
  MatrixOf<Scalar> explained;
  double round_off = 0.0;  ///< A bound on the error of the cost.
};

template <class Scalar>
std::optional<PassResult<Scalar>> solve_by_cholesky(const Block& block, ReducedSystem system,
                                                    const MatrixOf<Scalar>& guess,
                                                    double error = 0.0) {
  using Dense = MatrixOf<Scalar>;
  PassResult<Scalar> pass;
  Projection<Scalar>& result = pass.projection;
  if (error == 0.0 &&
      block.source.get_global_row_count() * block.source.features >= kMinEntriesToCache)
    result.products = system.cross.leftCols(block.source.features);
  Dense products = join_products<Scalar>(std::move(system.cross));
  const Index m = block.n_basis;
  const Index d = products.rows() - m;
  const Index q = guess.cols();
  result.gram = products.topLeftCorner(m, m);
  for (Index j = 0; j < m; ++j) {
    products(j, j) += block.ridge(j);
    products.row(j).tail(q) -= block.ridge(j) * guess.row(j);
    system.target_energy += block.ridge(j) * guess.row(j).squaredNorm();
  }
  Dense triangle = products.leftCols(m + d);
  for (Index j = 0; j < m + d; ++j) {
    if (triangle(j, j) == 0.0) triangle(j, j) = 1.0;  // A zero column gets a zero coefficient.
  }
  if (!factorize_cholesky(triangle)) return {};
  const double condition = estimate_scaled_condition(triangle);
  if (!(condition < kMaxCholeskyCondition && condition * error < kMaxCachedGramError)) return {};

  result.factor = triangle.topLeftCorner(m, m);
  result.coupling = triangle.topRightCorner(m, d);
  pass.explained = solve_upper_adjoint<Scalar>(result.factor, products.topRightCorner(m, q));
  result.curvature = products.block(m, m, d, d);
  result.curvature.noalias() -= result.coupling.adjoint() * result.coupling;
  result.correlation = products.bottomRightCorner(d, q);
  result.correlation.noalias() -= result.coupling.adjoint() * pass.explained;
  result.cost =
      std::max(system.target_energy - pass.explained.squaredNorm(), 0.0);  // NaN stays NaN.
  pass.round_off =
      (kEpsilon + error) * estimate_scaled_condition(result.factor) * pass.explained.squaredNorm();
  return pass;
}

template <class Scalar>
PassResult<Scalar> solve_by_qr(const Block& block, const RowSource& rows,
                               const MatrixOf<Scalar>& guess) {
  ReducedSystem system = reduce(rows, ReductionKind::kQr);
  const Index m = block.n_basis;
  const Index q = guess.cols();
  const Index d = rows.features / kParts<Scalar> - m;
  // Q preserves inner products, so the reduced rows pose the same least-squares problem.
  MatrixOf<Scalar> reduced = MatrixOf<Scalar>::Zero(rows.features + m, m + d + q);
  reduced.topRows(rows.features) = join_columns<Scalar>(std::move(system.cross));
  PassResult<Scalar> pass;
  Projection<Scalar>& result = pass.projection;
  result.gram.noalias() = reduced.leftCols(m).adjoint() * reduced.leftCols(m);
  for (Index j = 0; j < m; ++j) {
    const double norm = reduced.col(j).norm();
    const double root = std::max(std::sqrt(block.ridge(j)), kRankTolerance * norm);
    reduced(rows.features + j, j) = root > 0.0 ? root : 1.0;
    reduced.row(rows.features + j).tail(q) = -root * guess.row(j);
  }
  triangularize(reduced, m);

  const auto derivatives = reduced.block(m, m, rows.features, d);
  const auto residual = reduced.bottomRightCorner(rows.features, q);
  result.factor = reduced.topLeftCorner(m, m);
  result.coupling = reduced.block(0, m, m, d);
  pass.explained = reduced.topRightCorner(m, q);
  result.curvature.noalias() = derivatives.adjoint() * derivatives;
  result.correlation.noalias() = derivatives.adjoint() * residual;
  result.cost = system.target_energy + residual.squaredNorm();
  // Derivatives nearly in the span of the basis roughly square its condition number.
  result.ill_conditioned =
      !(estimate_scaled_condition(result.factor) < std::sqrt(kMaxCholeskyCondition));
  for (Index l = 0; l < d && !result.ill_conditioned; ++l) {
    result.ill_conditioned = std::real(result.curvature(l, l)) * std::sqrt(kMaxCholeskyCondition) <
                             result.coupling.col(l).squaredNorm();
  }
  return pass;
}

}  // namespace

Matrix to_real_factors(const ComplexMatrix& coef) {
  Matrix split(2 * coef.rows(), 2 * coef.cols());
  for (Index j = 0; j < coef.cols(); ++j) {
    for (Index i = 0; i < coef.rows(); ++i) {
      const Complex c = coef(i, j);
      split.block<2, 2>(2 * i, 2 * j) << c.real(), c.imag(), -c.imag(), c.real();
    }
  }
  return split;
}

template <class Scalar>
Projection<Scalar> project(const Block& block, MatrixOf<Scalar> guess, double negligible_cost,
                           bool ill_conditioned) {
  SPANFIT_ASSERT(block.ridge.size() == block.n_basis);
  SPANFIT_ASSERT(block.n_basis * kParts<Scalar> <= block.source.features);
  SPANFIT_ASSERT(guess.size() == 0 || guess.rows() == block.n_basis);
  if (guess.size() == 0 || !guess.allFinite()) {
    guess.setZero(block.n_basis, block.source.targets / kParts<Scalar>);
  }
  Matrix negated;
  RowSource rows = block.source;
  rows.fill = [&](Index begin, Tile& tile) {
    block.source.fill(begin, tile);
    add_product(tile, negated, rows.features);
  };
  for (int passes = 1;; ++passes) {
    negated = -to_real_factors(guess);
    std::optional<PassResult<Scalar>> pass;
    if (!ill_conditioned && !block.compute_gram_system && block.cached_gram.products.size() > 0 &&
        passes < kMaxPasses) {
      ReducedSystem system = reduce(rows, ReductionKind::kTargets);
      system.cross.leftCols(rows.features) = block.cached_gram.products;
      pass = solve_by_cholesky(block, std::move(system), guess, block.cached_gram.error);
    }
    const double cost_tolerance = pass ? block.cached_gram.cost_tolerance : 0.0;
    if (!ill_conditioned && !pass) {
      pass = solve_by_cholesky(block,
                               block.compute_gram_system ? block.compute_gram_system(negated)
                                                         : reduce(rows, ReductionKind::kGram),
                               guess);
    }
    if (!pass) pass = solve_by_qr(block, rows, guess);
    Projection<Scalar>& result = pass->projection;
    guess += solve_upper(result.factor, std::move(pass->explained));
    if (pass->round_off > kCostAccuracy * (result.cost + negligible_cost)) {
      if (passes < kMaxPasses && pass->round_off > cost_tolerance * result.cost) continue;
      result.cost += pass->round_off;  // An upper bound, so that a poor guess is never accepted.
    }
    result.coef = std::move(guess);
    result.coupling = solve_upper(result.factor, std::move(result.coupling));
    return std::move(result);
  }
}

template <class Scalar>
void accumulate(const Projection<Scalar>& projection, std::span<const DerivativeTerm> terms,
                Evaluation& total) {
  const MatrixOf<Scalar>& coef = projection.coef;
  total.cost += projection.cost;
  // The coefficients are optimal, so by the envelope theorem ∂Φ = −2 Re (∂B c)* r.
  for (const DerivativeTerm& term : terms) {
    const Scalar overlap = coef.row(term.basis).dot(projection.correlation.row(term.column));
    total.gradient(term.parameter) -= 2.0 * std::real(std::conj(term.factor) * overlap);
  }
  if (total.hessian.size() == 0) return;
  const MatrixOf<Scalar> outer = coef * coef.adjoint();
  for (const DerivativeTerm& b : terms) {
    for (const DerivativeTerm& a : terms) {
      const Scalar overlap = projection.curvature(a.column, b.column) * outer(b.basis, a.basis);
      total.hessian(a.parameter, b.parameter) +=
          2.0 * std::real(to_scalar<Scalar>(std::conj(a.factor) * b.factor) * overlap);
    }
  }
}

template <class Scalar>
MatrixOf<Scalar> predict_coef(const Projection<Scalar>& projection,
                              std::span<const DerivativeTerm> terms, const Vector& step) {
  MatrixOf<Scalar> change =
      MatrixOf<Scalar>::Zero(projection.coupling.cols(), projection.coef.cols());
  for (const DerivativeTerm& term : terms) {
    change.row(term.column) +=
        to_scalar<Scalar>(term.factor * step(term.parameter)) * projection.coef.row(term.basis);
  }
  return projection.coef - projection.coupling * change;
}

template Projection<double> project(const Block&, Matrix, double, bool);
template Projection<Complex> project(const Block&, ComplexMatrix, double, bool);
template void accumulate(const Projection<double>&, std::span<const DerivativeTerm>, Evaluation&);
template void accumulate(const Projection<Complex>&, std::span<const DerivativeTerm>, Evaluation&);
template Matrix predict_coef(const Projection<double>&, std::span<const DerivativeTerm>,
                             const Vector&);
template ComplexMatrix predict_coef(const Projection<Complex>&, std::span<const DerivativeTerm>,
                                    const Vector&);

}  // namespace spanfit::internal

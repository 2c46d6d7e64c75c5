#include "waves/selection/wave_statistics.h"

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"
#include "core/varpro/uncertainty.h"
#include "waves/data/matrix_helpers.h"
#include "waves/objective/sweep.h"

namespace spanfit::internal {
namespace {

/// Each wave's coefficients times the inverse of their covariance.
ComplexMatrix compute_precision_weighted_coef(const Projection<Complex>& block, Index wave_count,
                                              Index functions_per_wave) {
  const ComplexMatrix root = compute_coef_root(block);
  const ComplexMatrix& coef = block.coef;
  ComplexMatrix weighted = ComplexMatrix::Zero(coef.rows(), coef.cols());
  for (Index f = 0; f < functions_per_wave * wave_count; f += functions_per_wave) {
    const double first = compute_row_product(root, f, f).real();
    if (functions_per_wave == 1) {
      for (Index c = 0; c < coef.cols(); ++c) weighted(f, c) = coef(f, c) / first;
      continue;
    }
    const double second = compute_row_product(root, f + 1, f + 1).real();
    const double cross = compute_row_product(root, f, f + 1).real();
    const double determinant = std::max(first * second - cross * cross, kEpsilon * first * second);
    for (Index c = 0; c < coef.cols(); ++c) {
      weighted(f, c) = (second * coef(f, c) - cross * coef(f + 1, c)) / determinant;
      weighted(f + 1, c) = (first * coef(f + 1, c) - cross * coef(f, c)) / determinant;
    }
  }
  return weighted;
}

}  // namespace

Vector compute_wave_energies(const Problem& problem, const Fit& fit) {
  const Index width = problem.samples.get_functions_per_wave();
  Vector energies = Vector::Zero(fit.size());
  for (const Projection<Complex>& block : fit.blocks) {
    for (Index j = 0; j < fit.size(); ++j) {
      for (Index a = width * j; a < width * (j + 1); ++a) {
        for (Index b = width * j; b < width * (j + 1); ++b) {
          energies(j) += (block.gram(a, b) * compute_row_product(block.coef, a, b)).real();
        }
      }
    }
  }
  return energies;
}

Vector compute_mean_energies(const Problem& problem, const Fit& fit) {
  Vector energies = Vector::Zero(fit.size());
  if (!problem.has_intercept) return energies;
  for (const Projection<Complex>& block : fit.blocks) {
    const Index intercept = block.gram.rows() - 1;
    const double intercept_energy = block.gram(intercept, intercept).real();
    for (Index j = 0; j < fit.size() && intercept_energy > 0.0; ++j) {
      double sum = 0.0;
      for (Index c = 0; c < block.coef.cols(); ++c) {
        sum += std::norm(block.gram(intercept, 2 * j) * block.coef(2 * j, c) +
                         block.gram(intercept, 2 * j + 1) * block.coef(2 * j + 1, c));
      }
      energies(j) += sum / intercept_energy;
    }
  }
  return energies;
}

Vector estimate_removal_costs(const Problem& problem, const Fit& fit,
                              const Matrix* covariance_root) {
  SPANFIT_ASSERT(!covariance_root || covariance_root->rows() == fit.get_parameter_count());
  const Index width = problem.samples.get_functions_per_wave();
  const std::vector<DerivativeTerm> terms =
      expand_derivative_terms(problem.samples.is_real(), fit.terms);
  Vector costs = Vector::Zero(fit.size());
  // The derivative by each parameter of each wave's amplitudes, projected onto those amplitudes.
  Matrix sensitivity = Matrix::Zero(fit.size(), fit.get_parameter_count());
  for (const Projection<Complex>& block : fit.blocks) {
    const ComplexMatrix weighted = compute_precision_weighted_coef(block, fit.size(), width);
    for (Index c = 0; c < weighted.cols(); ++c) {
      for (Index f = 0; f < width * fit.size(); ++f) {
        costs(f / width) += (std::conj(weighted(f, c)) * block.coef(f, c)).real();
      }
    }
    if (!covariance_root) continue;
    const ComplexMatrix overlap = block.coef * compute_adjoint(weighted);
    for (const DerivativeTerm& term : terms) {
      for (Index f = 0; f < width * fit.size(); ++f) {
        sensitivity(f / width, term.parameter) +=
            (term.factor * block.coupling(f, term.column) * overlap(term.basis, f)).real();
      }
    }
  }
  for (double& cost : costs) cost = std::max(cost, 0.0);
  if (!covariance_root || fit.get_parameter_count() == 0) return costs;
  const Matrix deviations = sensitivity * *covariance_root;
  for (Index j = 0; j < fit.size(); ++j) {
    double variance = 0.0;
    for (Index p = 0; p < deviations.cols(); ++p) variance += square(deviations(j, p));
    costs(j) = square(costs(j)) / std::max(costs(j) + variance, 1e-300);
  }
  return costs;
}

double estimate_undamping_cost(const Fit& fit, Index wave_index, const Matrix& covariance_root) {
  SPANFIT_ASSERT(fit.field.waves[wave_index].damped &&
                 covariance_root.rows() == fit.get_parameter_count());
  const Point decay = get_imag_part(fit.field.waves[wave_index].vector);
  Vector deviations = Vector::Zero(covariance_root.cols());
  for (const DerivativeTerm& term : fit.terms) {
    if (term.basis != wave_index) continue;
    const ComplexPoint& direction = fit.tangents[term.column].direction;
    double derivative = 0.0;
    for (Index a = 0; a < decay.size(); ++a)
      derivative += decay(a) * (term.factor * direction(a)).imag();
    for (Index p = 0; p < deviations.size(); ++p)
      deviations(p) += derivative * covariance_root(term.parameter, p);
  }
  const double variance = deviations.squaredNorm();
  return variance > 0.0 ? square(square(compute_norm(decay))) / variance : 0.0;
}

int count_significant_waves(const SelectionCriterion& criterion, const Fit& fit) {
  const ReductionThresholds thresholds = criterion.compute_thresholds(fit);
  const Vector costs = estimate_removal_costs(criterion.problem, fit, nullptr);
  int count = 0;
  for (Index j = 0; j < fit.size(); ++j) {
    if (costs(j) > thresholds.get_wave_threshold(fit.field.waves[j])) ++count;
  }
  return count;
}

DampingScores compute_damping_scores(const Problem& problem, const Fit& fit) {
  DampingScores scores{Vector::Zero(fit.size()),
                       std::vector<Point>(fit.size(), Point::Zero(problem.samples.dim()))};
  const Index old_count = fit.get_parameter_count();
  std::vector<DerivativeTerm> terms = fit.terms;
  std::vector<const Tangent*> freed;
  for (Index column = 0; column < std::ssize(fit.tangents); ++column) {
    const Tangent& tangent = fit.tangents[column];
    if (tangent.is_wavenumber_scale || fit.field.waves[tangent.wave].damped) continue;
    terms.push_back({old_count + std::ssize(freed), tangent.wave, column, kI});
    freed.push_back(&tangent);
  }
  const Index added_count = std::ssize(freed);
  if (added_count == 0) return scores;

  Evaluation extended = Evaluation::zero(old_count + added_count);
  terms = expand_derivative_terms(problem.samples.is_real(), terms);
  for (const Projection<Complex>& block : fit.blocks) accumulate(block, terms, extended);

  // The old parameters are eliminated with the Schur complement.
  Matrix factor = extended.hessian.block(0, 0, old_count, old_count);
  for (Index p = 0; p < old_count; ++p)
    factor(p, p) = std::max(factor(p, p) * (1.0 + 1e-9), 1e-200);
  if (!factorize_cholesky(factor)) return scores;
  const Matrix coupling = solve_upper_adjoint<double>(
      factor, extended.hessian.block(0, old_count, old_count, added_count));
  const Matrix old_gradient =
      solve_upper_adjoint<double>(factor, extended.gradient.head(old_count));
  for (Index i = 0; i < added_count; ++i) {
    double curvature = extended.hessian(old_count + i, old_count + i);
    double gradient = extended.gradient(old_count + i);
    for (Index p = 0; p < old_count; ++p) {
      curvature -= square(coupling(p, i));
      gradient -= coupling(p, i) * old_gradient(p);
    }
    if (!(curvature > 0.0)) continue;
    scores.cost_reductions(freed[i]->wave) += 0.5 * square(gradient) / curvature;
    Point& direction = scores.directions[freed[i]->wave];
    for (Index a = 0; a < direction.size(); ++a)
      direction(a) -= gradient / curvature * freed[i]->direction(a).real();
  }
  for (double& reduction : scores.cost_reductions) reduction = std::min(reduction, fit.cost());
  return scores;
}

}  // namespace spanfit::internal

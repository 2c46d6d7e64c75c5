#include "waves/selection/redundancy.h"

#include "core/linalg/gram.h"
#include "core/varpro/uncertainty.h"
#include "waves/heuristics.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {

BasisGram compute_basis_gram(const Problem& problem, const Fit& fit) {
  ComplexMatrix sum = fit.blocks[0].gram;
  for (std::size_t g = 1; g < fit.blocks.size(); ++g) sum += fit.blocks[g].gram;
  const Index width = problem.samples.get_functions_per_wave();
  BasisGram result;
  std::vector<Index> functions;
  for (Index f = 0; f < sum.rows(); ++f) {
    const Index j = f / width < fit.size() ? f / width : -1;
    // The sine of a self-conjugate wave is zero.
    if (j >= 0 && f % width == 1 && (fit.field.waves[j].is_self_conjugate || sum(f, f) == 0.0))
      continue;
    functions.push_back(f);
    result.wave_indices.push_back(j);
  }
  ComplexMatrix gram(std::ssize(functions), std::ssize(functions));
  for (Index b = 0; b < gram.cols(); ++b) {
    for (Index a = 0; a < gram.rows(); ++a) gram(a, b) = sum(functions[a], functions[b]);
  }
  result.matrix = normalize_gram(gram);
  return result;
}

std::optional<Index> find_dependent_wave(const Problem& problem, const Fit& fit) {
  const BasisGram gram = compute_basis_gram(problem, fit);
  const Vector weights = find_redundant_combination(gram.matrix, problem.options.prune_tolerance);
  constexpr double kMinWeight = 1e-3;
  std::optional<Index> result;
  double max_weight = kMinWeight;
  for (Index f = 0; f < weights.size(); ++f) {
    const Index j = gram.wave_indices[f];
    if (j < 0 || fit.field.waves[j].frozen || weights(f) <= max_weight) continue;
    max_weight = weights(f);
    result = j;
  }
  return result;
}

std::optional<Index> find_cancelling_wave(const SelectionCriterion& criterion, const Fit& fit) {
  const Problem& problem = criterion.problem;
  if (fit.size() < 2 || is_exact(problem, fit)) return {};
  const Vector energies = compute_wave_energies(problem, fit);
  double max_energy = kCancellationEnergyRatio * problem.energy;
  if (energies.maxCoeff() < max_energy) return {};

  const Matrix root = compute_covariance_root(fit.evaluation.hessian);
  const Vector removal_costs = estimate_removal_costs(problem, fit, &root);
  const ReductionThresholds thresholds = criterion.compute_thresholds(fit);
  std::optional<Index> result;
  for (Index j = 0; j < fit.size(); ++j) {
    const Wave& wave = fit.field.waves[j];
    const bool is_determined = removal_costs(j) > thresholds.get_wave_threshold(wave) &&
                               energies(j) < square(kCancellationEnergyRatio) * problem.energy;
    if (wave.frozen || energies(j) < max_energy || is_determined) continue;
    // A wave near zero frequency is a trend, and cancels only the intercept.
    if (find_self_conjugate_point(problem, wave.vector)) continue;
    max_energy = energies(j);
    result = j;
  }
  return result;
}

bool has_redundant_waves(const Problem& problem, const Fit& fit) {
  if (fit.size() < 2) return false;
  return compute_wave_energies(problem, fit).sum() > 2.0 * problem.energy ||
         find_redundant_combination(compute_basis_gram(problem, fit).matrix,
                                    problem.options.prune_tolerance)
                 .size() > 0;
}

}  // namespace spanfit::internal

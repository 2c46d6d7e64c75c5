#include "waves/search/diffuse_model.h"

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"
#include "waves/data/matrix_helpers.h"
#include "waves/objective/sweep.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

/// Relative to the largest mode. The modes come from a Gram matrix, which resolves no smaller
/// ridge.
constexpr double kMinDiffuseRidge = 1e-11;

std::shared_ptr<const DiffuseModes> compute_group_modes(const Samples& samples,
                                                        const Quadrature& rule, double scale) {
  const Index feature_count = 2 * std::ssize(rule.nodes);
  std::vector<Form> forms;
  Vector weight_roots(feature_count);
  for (Index j = 0; j < feature_count / 2; ++j) {
    forms.push_back(
        make_form(make_complex_point(rule.nodes[j]), Point::Zero(samples.dim()), scale));
    weight_roots(2 * j) = weight_roots(2 * j + 1) = std::sqrt(rule.weights[j]);
  }
  Tile tile(samples.rows(), feature_count);
  tile.resize(samples.rows());
  fill_wave_columns(load_points(samples, 0, samples.rows()), forms, tile);
  const Matrix phi = scale_matrix_columns(map_columns(tile, 0, feature_count), weight_roots);

  // Decompose the smaller of the two Gram matrices, and derive the other singular vectors.
  const bool is_tall = phi.rows() > phi.cols();
  const Decomposition<double> eigen = decompose_hermitian<double>(
      is_tall ? Matrix(phi.transpose() * phi) : Matrix(phi * phi.transpose()));
  const Index rank = count_values_above(eigen.values, 1e-2 * kMinDiffuseRidge * eigen.values(0));
  auto modes = std::make_shared<DiffuseModes>();
  modes->power = eigen.values.head(rank);
  Vector inverse_singular_values = modes->power;
  for (double& value : inverse_singular_values) value = 1.0 / std::sqrt(value);
  const Matrix vectors = eigen.vectors.leftCols(rank);
  const Matrix scaled = scale_matrix_columns(vectors, inverse_singular_values);
  modes->left = is_tall ? Matrix(phi * scaled) : vectors;
  modes->right =
      scale_matrix_rows(weight_roots, is_tall ? vectors : Matrix(phi.transpose() * scaled));
  return modes;
}

}  // namespace

DiffuseModeSets compute_diffuse_modes(const Samples& samples, const Quadrature& rule) {
  SPANFIT_ASSERT(!samples.ranks && !rule.nodes.empty());
  DiffuseModeSets mode_sets;
  for (const ColumnGroup& group : samples.groups)
    mode_sets.push_back(compute_group_modes(samples, rule, group.scale));
  return mode_sets;
}

double estimate_diffuse_ridge(const Samples& samples, const DiffuseModeSets& mode_sets,
                              const Field& field) {
  SPANFIT_ASSERT(mode_sets.size() == samples.groups.size());
  std::vector<Vector> mode_energies;
  double orthogonal_energy = 0.0;
  double max_power = 0.0;
  for (std::size_t g = 0; g < mode_sets.size(); ++g) {
    const DiffuseModes& modes = *mode_sets[g];
    Matrix residual = compute_residual(samples, samples.groups[g], field);
    const Matrix components = modes.left.transpose() * residual;
    Vector& energies = mode_energies.emplace_back(Vector::Zero(components.rows()));
    for (Index c = 0; c < components.cols(); ++c) {
      for (Index m = 0; m < components.rows(); ++m) energies(m) += square(components(m, c));
    }
    residual.noalias() -= modes.left * components;
    orthogonal_energy += residual.squaredNorm();
    max_power = std::max(max_power, modes.power(0));
  }

  constexpr double kGridRatio = 1.4;
  constexpr double kMaxDiffuseRidge = 1e3;
  double best_ridge = kMaxDiffuseRidge * max_power;
  double best_length = kInfinity;
  double ridge = best_ridge;
  while (ridge > kMinDiffuseRidge * max_power) {
    double cost = orthogonal_energy;
    double log_determinant = 0.0;
    for (std::size_t g = 0; g < mode_sets.size(); ++g) {
      const Whitener whitener{mode_sets[g], ridge};
      cost += whitener.compute_noise_fractions().dot(mode_energies[g]);
      log_determinant +=
          static_cast<double>(samples.groups[g].count) * whitener.compute_log_determinant();
    }
    const double length =
        static_cast<double>(samples.active_row_count * samples.columns()) * std::log(cost) +
        log_determinant;
    if (length < best_length) {
      best_length = length;
      best_ridge = ridge;
    }
    ridge /= kGridRatio;
  }
  return best_ridge;
}

double compute_description_length(const SelectionCriterion& criterion, const Fit& fit,
                                  double independent_fraction) {
  const Problem& problem = criterion.problem;
  const Samples& samples = problem.samples;
  const double variance = criterion.compute_thresholds(fit).variance;
  const double dof = std::max(1.0, count_residual_dof(problem, fit));
  double length =
      0.5 * (static_cast<double>(samples.count_measurements()) * std::log(variance) + dof);
  for (const ColumnGroup& group : samples.groups) {
    if (!group.whitener) continue;
    length += 0.5 * static_cast<double>(group.count * samples.get_part_count()) *
              group.whitener->compute_log_determinant();
  }
  length *= independent_fraction;

  const double effective_columns = independent_fraction * static_cast<double>(samples.columns());
  const Vector energies = compute_wave_energies(problem, fit);
  for (Index j = 0; j < fit.size(); ++j) {
    const Wave& wave = fit.field.waves[j];
    const double snr = independent_fraction * energies(j) / (2.0 * variance);
    length += effective_columns * (1.0 + std::log1p(snr / effective_columns));
    if (wave.frozen) continue;
    const double wavevector_length =
        std::log(criterion.trial_count) +
        0.5 * static_cast<double>(problem.count_wave_parameters()) * std::log1p(snr);
    length += wave.damped ? 2.0 * wavevector_length : wavevector_length;
  }
  return length;
}

}  // namespace spanfit::internal

#include "waves/selection/effective_columns.h"

#include "core/linalg/factorize.h"
#include "waves/objective/sweep.h"

namespace spanfit::internal {
namespace {

/// Enough rows and columns to detect a correlation that matters.
constexpr Index kInspectedRowCount = 256;
constexpr Index kInspectedColumnCount = 64;
constexpr double kStandardDeviations = 4.0;

/// If the inspected columns have less than this fraction of their expected energy, a few other
/// columns dominate.
constexpr double kMinInspectedEnergyFraction = 0.3;

/// (Σ e)² / (n Σ e²) for the residual energies e of the n columns: the effective fraction of them.
double compute_participation_ratio(const Samples& samples, const Field& field) {
  double sum = 0.0;
  double squares = 0.0;
  for (const ColumnGroup& group : samples.groups) {
    const Matrix residual = compute_residual(samples, group, field, 0.5);
    const Index column_size = residual.size() / group.count;
    for (Index c = 0; c < group.count; ++c) {
      const double energy =
          Vector::Map(residual.data() + c * column_size, column_size).squaredNorm();
      sum += energy;
      squares += square(energy);
    }
  }
  return squares > 0.0 ? square(sum) / squares / static_cast<double>(samples.columns()) : 1.0;
}

}  // namespace

double estimate_independent_fraction(const Problem& problem, const Fit& fit) {
  const Field& field = fit.field;
  const Samples& full_samples = problem.samples;
  if (full_samples.columns() == 1) return 1.0;
  const bool is_partial =
      full_samples.get_global_row_count() > kInspectedRowCount && !problem.has_remainder();
  std::mt19937_64 random(problem.options.seed);
  const Samples samples =
      is_partial ? draw_subsample(full_samples, kInspectedRowCount, random) : full_samples;
  const Index count = std::min(samples.columns(), kInspectedColumnCount);
  ComplexMatrix residual(samples.rows(), count);
  Index filled_count = 0;
  for (const ColumnGroup& group : samples.groups) {
    const auto get_next_column = [&] {
      return filled_count * samples.columns() / count - group.first;
    };
    if (filled_count == count || get_next_column() >= group.count) continue;
    // Of very many columns, only the inspected ones are formed.
    const bool is_wide = group.count > 4 * kInspectedColumnCount;
    Matrix parts = is_wide ? Matrix() : compute_residual(samples, group, field, 0.5);
    for (; filled_count < count && get_next_column() < group.count; ++filled_count) {
      if (is_wide)
        parts = compute_residual(
            samples, {group.first + get_next_column(), 1, group.scale, group.whitener}, field, 0.5);
      const Index first = is_wide ? 0 : samples.get_part_count() * get_next_column();
      for (Index i = 0; i < samples.rows(); ++i) {
        residual(i, filled_count) =
            Complex(parts(i, first), samples.is_real() ? 0.0 : parts(i, first + 1));
      }
    }
  }
  const Index function_count = field.size() * samples.get_functions_per_wave();
  const auto n = static_cast<double>(samples.active_row_count - (is_partial ? 0 : function_count));
  const auto q = static_cast<double>(count);
  const double energy = residual.squaredNorm();
  const double expected_energy = fit.cost() * q / static_cast<double>(full_samples.columns()) *
                                 samples.total_weight / full_samples.total_weight;
  if (count < full_samples.columns() && energy < kMinInspectedEnergyFraction * expected_energy)
    return compute_participation_ratio(samples, field);
  if (n < 2.0 || !(energy > 0.0)) return 1.0;
  // tr C² / (tr C)² is one over the number of equal components in the residual's covariance C.
  ComplexMatrix upper = ComplexMatrix::Zero(count, count);
  add_gram(upper, residual, 1.0 / energy);
  double coherence = 2.0 * upper.squaredNorm();
  for (Index c = 0; c < count; ++c) coherence -= std::norm(upper(c, c));
  const double real_correction = samples.is_real() ? 1.0 : 0.0;
  const double noise_coherence = (n + q + real_correction) / (n * q + 1.0 + real_correction);
  const double standard_deviation = std::sqrt(2.0 * (1.0 + real_correction)) / (n * q);
  if (coherence < noise_coherence + kStandardDeviations * standard_deviation) return 1.0;
  const double excess = (coherence - noise_coherence) / (1.0 - noise_coherence);
  return 1.0 / (1.0 + excess * static_cast<double>(full_samples.columns() - 1));
}

}  // namespace spanfit::internal

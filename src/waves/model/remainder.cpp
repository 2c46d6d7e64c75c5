#include "waves/model/remainder.h"

#include "waves/data/matrix_helpers.h"
#include "waves/objective/make_problem.h"
#include "waves/objective/sweep.h"

namespace spanfit::internal {
namespace {

/// The rule's nodes in the user's coordinates; for complex data, followed by their negatives.
Array<Complex> list_remainder_wavevectors(const Samples& samples, const Quadrature& rule) {
  const Index node_count = std::ssize(rule.nodes);
  Array<Complex> vectors(samples.get_part_count() * node_count, samples.frame.rows());
  for (Index j = 0; j < vectors.rows; ++j) {
    const double scale = (j < node_count ? 1.0 : -1.0) * samples.groups[0].scale;
    for (Index a = 0; a < vectors.cols; ++a) {
      double component = 0.0;
      for (Index b = 0; b < samples.dim(); ++b)
        component += samples.frame(a, b) * rule.nodes[j % node_count](b);
      vectors(j, a) = scale * component;
    }
  }
  return vectors;
}

/// Converts the amplitudes of cosines and sines, in alternate rows, to those of exponentials.
void set_remainder_coef(const Samples& samples, const ColumnGroup& group,
                        const ComplexMatrix& amplitudes, Array<Complex>& coef) {
  const Index node_count = amplitudes.rows() / 2;
  // a cos + b sin = ((a − ib) e^{+} + (a + ib) e^{−}) / 2
  const double factor = (samples.is_real() ? 1.0 : 0.5) / samples.value_scale;
  for (Index row = 0; row < coef.rows; ++row) {
    const Index j = row % node_count;
    for (Index c = 0; c < group.count; ++c) {
      coef(row, group.first + c) = factor * (amplitudes(2 * j, c) + (row < node_count ? -kI : kI) *
                                                                        amplitudes(2 * j + 1, c));
    }
  }
}

}  // namespace

EnergyBudget add_remainder(const Problem& problem, const Quadrature& rule, double noise_stddev,
                           Fit& fit, PlaneWaveModel& model) {
  Problem unwhitened = problem;
  for (ColumnGroup& group : unwhitened.samples.groups) group.whitener.reset();
  measure_energy(unwhitened);
  const Samples& samples = unwhitened.samples;
  EnergyBudget energy{unwhitened.energy, unwhitened.variance};
  model.remainder.wavevectors = list_remainder_wavevectors(samples, rule);
  model.remainder.local_coef = Array<Complex>(model.remainder.wavevectors.rows, samples.columns());

  for (std::size_t g = 0; g < samples.groups.size(); ++g) {
    const ColumnGroup& group = samples.groups[g];
    const Whitener whitener = problem.samples.groups[g].whitener.value_or(Whitener{});
    const DiffuseModes& modes = *whitener.modes;
    Vector signal_fractions = whitener.compute_noise_fractions();
    Vector signal_roots(modes.power.size());
    Vector inverse_stddevs(modes.power.size());
    for (Index m = 0; m < modes.power.size(); ++m) {
      const double variance = modes.power(m) + whitener.ridge;
      signal_fractions(m) = 1.0 - signal_fractions(m);
      signal_roots(m) = std::sqrt(modes.power(m) / variance);
      inverse_stddevs(m) = 1.0 / std::sqrt(variance);
    }

    Matrix residual = compute_residual(samples, group, fit.field);
    const Matrix components = modes.left.transpose() * residual;
    energy.wave_residual += residual.squaredNorm();
    residual.noalias() -= modes.left * scale_matrix_rows(signal_fractions, components);
    energy.residual += residual.squaredNorm();
    const Matrix map = scale_matrix_columns(modes.right, signal_roots);
    set_remainder_coef(
        samples, group,
        join_complex_columns(map * scale_matrix_rows(inverse_stddevs, components), model.is_real),
        model.remainder.local_coef);

    BlockUncertainty& uncertainty = model.uncertainty.blocks[g];
    uncertainty.remainder_map = to_array(map);
    uncertainty.remainder_level = noise_stddev / std::sqrt(whitener.ridge) / samples.value_scale;
    RowSource source = sweep(samples, group, fit.field, fit.tangents).source;
    source.single_tile = true;
    for_each_tile(source, 1, [&](int, Index, Tile& tile) {
      const Matrix features = map_columns(tile, 0, source.features);
      uncertainty.remainder_overlap = to_array(join_complex_columns(
          scale_matrix_rows(inverse_stddevs, modes.left.transpose() * features), model.is_real));
      const ComplexMatrix basis =
          join_complex_columns(features, model.is_real).leftCols(fit.blocks[g].gram.cols());
      fit.blocks[g].gram = compute_adjoint(basis) * basis;
    });
  }
  return energy;
}

}  // namespace spanfit::internal

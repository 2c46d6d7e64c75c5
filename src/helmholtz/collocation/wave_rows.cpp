#include "helmholtz/collocation/wave_rows.h"

#include "helmholtz/linalg/dense.h"
#include "waves/data/symbol.h"
#include "waves/objective/sweep.h"

namespace spanfit::internal {
namespace {

/// The waves of `sum`, relative to the centre of `samples`, with the amplitudes of unit
/// coefficients.
Field make_unit_field(const WaveSum& sum, const Samples& samples) {
  Field field;
  for (Index j = 0; j < sum.size(); ++j) {
    Wave& wave = field.waves.emplace_back(
        Eigen::Map<const ComplexVector>(&sum.wavevectors(j), samples.dim()), 1);
    const Point decay = wave.vector.imag();
    const Point offset =
        decay.isZero(0.0) ? decay : Point(-sum.peak[j] / decay.squaredNorm() * decay);
    wave.anchor = to_vector(sum.centre) - samples.centre + offset;
    wave.amplitude(0) = std::exp(kI * bilinear(wave.vector, offset) - sum.peak[j]);
  }
  return field;
}

/// Calls `visit(begin, columns)` for each tile, with the real and imaginary columns of the waves.
template <class Visitor>
void for_wave_tiles(const Samples& samples, const Field& field, Index work, const Visitor& visit) {
  constexpr Index kFillWork = 50;  // Cost of evaluating one entry, in multiply-adds.
  const RowSource source = sweep(samples, samples.groups[0], field).source;
  for_each_tile(
      source,
      choose_row_worker_count(source, static_cast<double>(source.features * (kFillWork + work))),
      [&](int, Index begin, Tile& tile) { visit(begin, map_columns(tile, 0, source.features)); });
}

}  // namespace

WaveRows::WaveRows(const OperatorRows& rows, bool is_real) {
  const auto x = std::make_shared<const Array<double>>(to_array(rows.x));
  const auto zeros = std::make_shared<const Array<double>>(x->rows, 1);
  samples_ = make_samples(*x, Values(*zeros, is_real ? View<double>() : View<double>(*zeros)),
                          std::make_shared<const Symbol>(rows.factors, false));
  samples_.storage = {x, zeros};
}

template <class Scalar>
void WaveRows::fill_basis(const WaveSum& sum, MatrixOf<Scalar>& output) const {
  SPANFIT_ASSERT(output.rows() >= size() && output.cols() * kParts<Scalar> >= 2 * sum.size());
  for_wave_tiles(samples_, make_unit_field(sum, samples_), 0, [&](Index begin, const auto& waves) {
    if constexpr (kParts<Scalar> == 1) {
      output.block(begin, 0, waves.rows(), waves.cols()) = waves;
    } else {
      output.block(begin, 0, waves.rows(), sum.size()) = join_columns<Complex>(waves);
    }
  });
}
template void WaveRows::fill_basis(const WaveSum&, Matrix&) const;
template void WaveRows::fill_basis(const WaveSum&, ComplexMatrix&) const;

ComplexMatrix WaveRows::apply(const WaveSum& sum, const ComplexMatrix& coef) const {
  SPANFIT_ASSERT(coef.rows() == sum.size());
  if (sum.size() == 0) return ComplexMatrix::Zero(size(), coef.cols());
  const Field field = make_unit_field(sum, samples_);
  ComplexMatrix amplitudes = coef;
  for (Index j = 0; j < sum.size(); ++j) amplitudes.row(j) *= field.waves[j].amplitude(0);
  Matrix right = to_real_factors(amplitudes);
  if (samples_.is_real()) {  // Keep only the columns that give real parts.
    Matrix real_columns(right.rows(), coef.cols());
    for (Index j = 0; j < coef.cols(); ++j) real_columns.col(j) = right.col(2 * j);
    right = std::move(real_columns);
  }
  Matrix parts(size(), right.cols());
  for_wave_tiles(samples_, field, right.cols(), [&](Index begin, const auto& waves) {
    parts.middleRows(begin, waves.rows()).noalias() = waves * right;
  });
  return join_complex_columns(parts, samples_.is_real());
}

ComplexVector WaveRows::apply(const WaveSum& sum) const {
  return apply(sum, to_complex_vector(sum.coef));
}

ComplexVector compute_row_residual(const OperatorRows& rows, const WaveSum& sum, bool is_real) {
  return rows.values - WaveRows(rows, is_real).apply(sum);
}

ComplexMatrix to_wave_coef(const Matrix& parts) {
  return join_columns<Complex>(parts.transpose()).adjoint();
}

WaveSum make_fixed_waves(const Vector& centre, const Matrix& vectors) {
  const auto count = static_cast<std::size_t>(vectors.rows());
  return {to_std(centre), to_array(vectors.cast<Complex>()), std::vector<double>(count),
          std::vector<Complex>(count)};
}

}  // namespace spanfit::internal

#include "waves/model/build_model.h"

#include <algorithm>
#include <numeric>

#include "core/linalg/validate.h"
#include "core/varpro/uncertainty.h"
#include "waves/model/origin.h"
#include "waves/model/remainder.h"
#include "waves/model/standard_errors.h"
#include "waves/model/summary.h"
#include "waves/model/wave_sum.h"
#include "waves/selection/criterion.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

/// If the points span a subspace and the wavenumber is known: the unit normal on the side where
/// directions are reported. Else empty.
Vector choose_normal(const Problem& problem) {
  const Matrix& frame = problem.samples.frame;
  const Index dim = frame.rows();
  if (problem.has_free_wavevectors() || problem.fits_speed() || frame.cols() == dim ||
      problem.options.space_dim.value_or(dim) > dim) {
    return {};
  }
  Matrix projector = Matrix::Identity(dim, dim);  // Onto the complement of the span.
  projector.noalias() -= frame * frame.transpose();
  double max_diagonal = 0.0;
  for (Index a = 0; a < dim; ++a) max_diagonal = std::max(max_diagonal, projector(a, a));
  Index axis = dim - 1;  // The last axis with a large normal component: z for a horizontal array.
  while (projector(axis, axis) < 0.5 * max_diagonal) --axis;
  const Vector normal = projector.col(axis);
  return normal / normal.norm();
}

/// frame · vector: a vector of the samples' span, in the user's coordinates.
ComplexPoint apply_frame(const Samples& samples, const ComplexPoint& vector) {
  ComplexPoint result = ComplexPoint::Zero(samples.frame.rows());
  for (Index b = 0; b < vector.size(); ++b) {
    for (Index a = 0; a < result.size(); ++a) result(a) += samples.frame(a, b) * vector(b);
  }
  return result;
}

/// Maps a wavevector to the user's coordinates. With a normal, adds the component along it that
/// restores the wavenumber.
class WavevectorEmbedding {
 public:
  WavevectorEmbedding(const Problem& problem, const Vector& normal, const ComplexPoint& projected)
      : samples_(problem.samples), normal_(normal), projected_(projected) {
    if (normal.size() == 0) return;
    Complex squared_height = square(problem.space.high) - bilinear(projected, projected);
    if (!has_imag_part(projected)) squared_height = std::max(0.0, squared_height.real());
    height_ = std::sqrt(squared_height);
  }

  ComplexPoint get_vector() const { return embed(projected_, height_); }

  ComplexPoint map_tangent(const ComplexPoint& tangent) const {
    return embed(tangent, height_ != 0.0 ? -bilinear(projected_, tangent) / height_ : 0.0);
  }

 private:
  ComplexPoint embed(const ComplexPoint& vector, Complex normal_component) const {
    ComplexPoint result = apply_frame(samples_, vector);
    for (Index a = 0; a < normal_.size(); ++a) result(a) += normal_component * normal_(a);
    return result;
  }

  const Samples& samples_;
  const Vector& normal_;
  ComplexPoint projected_;
  Complex height_ = 0.0;
};

/// k and −conj(k) are one real wave. The reported one has a positive first non-negligible
/// component.
bool needs_mirroring(const Samples& samples, const ComplexPoint& vector) {
  const Point real = get_real_part(apply_frame(samples, vector));
  for (const double component : real) {
    if (std::abs(component) > 1e-9 * compute_norm(real)) return component < 0.0;
  }
  return false;
}

/// Writes wave j of the fit to row `rows[j]` of the model.
void add_waves(const Problem& problem, const Fit& fit, const Vector& normal,
               const std::vector<Index>& rows, PlaneWaveModel& model) {
  const Samples& samples = problem.samples;
  const Index dim = samples.frame.rows();
  const double scale = samples.groups[0].scale * fit.field.wavenumber_scale;
  Uncertainty& uncertainty = model.uncertainty;
  model.wavevectors = uncertainty.vectors = Array<Complex>(fit.size(), dim);
  model.local_coef = uncertainty.amplitudes = Array<Complex>(fit.size(), samples.columns());
  uncertainty.anchors = Array<double>(fit.size(), dim);
  uncertainty.tangents = Array<Complex>(std::ssize(fit.tangents), dim);
  for (Index j = 0, l = 0; j < fit.size(); ++j) {
    const Wave& wave = fit.field.waves[j];
    const bool is_mirrored = model.is_real && needs_mirroring(samples, wave.vector);
    const auto mirror = [&](ComplexPoint vector) {
      for (Index a = 0; a < vector.size() && is_mirrored; ++a) vector(a) = -std::conj(vector(a));
      return vector;
    };
    const ComplexPoint projected = mirror(wave.vector);
    const WavevectorEmbedding embedding(problem, normal, projected);
    const ComplexPoint reported = embedding.get_vector();
    const ComplexPoint unmirrored = mirror(reported);
    const ComplexPoint anchor = apply_frame(samples, make_complex_point(wave.anchor));
    for (Index a = 0; a < dim; ++a) {
      model.wavevectors(rows[j], a) = scale * reported(a) + Complex(0.0, 0.0);  // Never −0.
      uncertainty.vectors(j, a) = scale * unmirrored(a);
      uncertainty.anchors(j, a) = anchor(a).real();
    }
    for (; l < std::ssize(fit.tangents) && fit.tangents[l].wave == j; ++l) {
      const ComplexPoint tangent = mirror(embedding.map_tangent(mirror(fit.tangents[l].direction)));
      for (Index a = 0; a < dim; ++a) uncertainty.tangents(l, a) = scale * tangent(a);
      uncertainty.owners.push_back(j);
    }
    model.evanescent = model.evanescent || wave.damped;
    const Complex exponent =
        -kI * bilinear(projected, wave.anchor) + compute_log_peak(model, reported);
    for (const ColumnGroup& group : samples.groups) {
      const Complex factor = std::exp(group.scale * fit.field.wavenumber_scale * exponent);
      for (Index c = group.first; c < group.first + group.count; ++c) {
        const Complex amplitude = uncertainty.amplitudes(j, c) =
            wave.amplitude(c) / samples.value_scale;
        model.local_coef(rows[j], c) = factor * (is_mirrored ? std::conj(amplitude) : amplitude);
      }
    }
  }
}

/// `noise_stddev` is that of each real part of a weighted row.
void add_uncertainty(const Problem& problem, const Fit& fit, double noise_stddev,
                     PlaneWaveModel& model) {
  const Matrix root = noise_stddev / std::sqrt(fit.independent_fraction) *
                      compute_covariance_root(fit.evaluation.hessian);
  ComplexMatrix tangent_root =
      ComplexMatrix::Zero(std::ssize(fit.tangents), fit.get_parameter_count());
  for (const DerivativeTerm& term : fit.terms) {
    const Complex factor = std::sqrt(fit.field.waves[term.basis].noise_power) * term.factor;
    for (Index p = 0; p < root.cols(); ++p)
      tangent_root(term.column, p) += factor * root(term.parameter, p);
  }
  model.uncertainty.tangent_root = to_array(tangent_root);
  const Index width = model.is_real ? 2 : 1;
  for (const Projection<Complex>& block : fit.blocks) {
    BlockUncertainty& uncertainty = model.uncertainty.blocks.emplace_back();
    uncertainty.root = to_array(compute_coef_root(block));
    for (Index f = 0; f < uncertainty.root.rows; ++f) {
      double factor = noise_stddev / problem.samples.value_scale;
      if (f < width * fit.size())
        factor *= block.gram(f, f) == 0.0 ? 0.0 : std::sqrt(fit.field.waves[f / width].noise_power);
      for (Index c = 0; c < uncertainty.root.cols; ++c) uncertainty.root(f, c) *= factor;
    }
    uncertainty.coupling = to_array(block.coupling);
  }
  if (problem.options.frequency.empty()) return;
  model.speed = 2.0 * kPi * problem.options.frequency[0] / model.wavenumber[0];
  if (!problem.fits_speed()) return;
  model.speed_stderr = fit.size() == 0 ? kInfinity
                                       : model.speed * fit.log_scale_step *
                                             root.row(fit.get_parameter_count() - 1).norm();
}

std::vector<Index> rank_by_energy(const Vector& energies) {
  std::vector<Index> order(energies.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index j) { return energies(j); });
  std::vector<Index> rows(order.size());
  for (Index row = 0; row < energies.size(); ++row) rows[order[row]] = row;
  return rows;
}

}  // namespace

PlaneWaveModel build_model(const SearchContext& context, const Fit& fit, const Quadrature& rule) {
  const Problem& problem = context.problem;
  SPANFIT_ASSERT(problem.has_remainder() == !rule.nodes.empty());
  const Samples& samples = problem.samples;
  PlaneWaveModel model;
  model.is_real = samples.is_real();
  model.wavenumber = problem.options.wavenumber;
  if (model.wavenumber.size() == 1) model.wavenumber.resize(samples.columns(), model.wavenumber[0]);
  for (double& k : model.wavenumber) k *= fit.field.wavenumber_scale;
  model.centre = to_std(samples.offset);
  model.half_width.resize(model.centre.size());
  const ComplexPoint centre = apply_frame(samples, make_complex_point(samples.centre));
  for (Index a = 0; a < centre.size(); ++a) {
    model.centre[a] += centre(a).real();
    for (Index b = 0; b < samples.dim(); ++b)
      model.half_width[a] += std::abs(samples.frame(a, b)) * samples.half_width(b);
  }
  model.intercept.resize(samples.columns());
  for (Index c = 0; c < samples.columns() && problem.has_intercept; ++c)
    model.intercept[c] = fit.field.intercept(c) / samples.value_scale;
  model.wavevectors = Array<Complex>(fit.size(), samples.frame.rows());

  double penalty = 0.0;
  for (const Wave& wave : fit.field.waves)
    penalty += problem.options.ridge * wave.amplitude.squaredNorm();
  const double residual_energy = std::max(0.0, fit.cost() - penalty);
  const double variance = residual_energy / std::max(1.0, count_residual_dof(problem, fit));
  add_uncertainty(problem, fit, std::sqrt(variance), model);
  EnergyBudget energy{problem.energy, problem.variance, residual_energy, residual_energy};
  std::optional<Fit> unwhitened_fit;
  if (problem.has_remainder())
    energy = add_remainder(problem, rule, std::sqrt(variance), unwhitened_fit.emplace(fit), model);
  energy.noise = variance * static_cast<double>(samples.count_measurements());

  const Vector normal = choose_normal(problem);
  const std::vector<Index> rows =
      rank_by_energy(compute_wave_energies(problem, unwhitened_fit ? *unwhitened_fit : fit) -
                     compute_mean_energies(problem, unwhitened_fit ? *unwhitened_fit : fit));
  add_waves(problem, fit, normal, rows, model);
  model.summary = summarize_fit(context, fit, energy, normal);
  set_origin(problem.options, model);
  add_standard_errors(rows, model);
  for (Index j = 0; j < fit.size(); ++j) {
    if (fit.field.waves[j].is_padding)
      std::fill_n(&model.wavevector_stderr(rows[j]), model.dim(), kInfinity);
  }
  return model;
}

}  // namespace spanfit::internal

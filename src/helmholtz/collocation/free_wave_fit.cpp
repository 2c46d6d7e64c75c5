#include "helmholtz/collocation/free_wave_fit.h"

#include <algorithm>

#include "core/linalg/factorize.h"
#include "core/runtime/log.h"
#include "helmholtz/heuristics.h"
#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

constexpr Index kMinValidationPoints = 1024;
/// Number of validation points needed to separate round-off from a true residual.
constexpr Index kRoundOffValidationPoints = 8192;

/// The root mean square round-off error of evaluating `sum`.
double estimate_field_round_off(const Equation& equation, const WaveSum& sum) {
  double energy = 0.0;
  for (Index j = 0; j < sum.size(); ++j) {
    double phase = 2.0;
    for (Index a = 0; a < sum.wavevectors.cols; ++a) {
      phase += 0.5 * std::abs(sum.wavevectors(j, a)) *
               (equation.half_width(a) + std::abs(equation.centre(a)));
    }
    energy += std::norm(phase * sum.coef[j]);
  }
  return kEpsilon * std::sqrt(energy);
}

/// An upper confidence bound, at two standard deviations, on the norm of the component that two
/// residuals have in common.
double bound_correlated_norm(const ComplexVector& residual, const ComplexVector& perturbed) {
  const Vector products = residual.conjugate().cwiseProduct(perturbed).real();
  return std::sqrt(std::max(0.0, products.sum()) + 2.0 * products.norm());
}

/// The relative error that `residual`, of `rows` at `points`, can cause. Its component along each
/// weak mode has that mode's amplification, and the remainder at most that of the last mode.
double amplify_residual(const Equation& equation, const FreeWaveFit& fit, const WeakModes& modes,
                        const CollocationPoints& points, const CollocationRows& rows,
                        const WaveRows& wave_rows, ComplexVector residual) {
  const ErrorEstimate& estimate = fit.estimate;
  const Index mode_count = modes.amplifications.size();
  residual /= estimate.field_norm;
  residual.tail(rows.get_sample_count()).setZero();
  ComplexMatrix augmented(residual.size(), mode_count + 1);
  augmented.leftCols(mode_count) = wave_rows.apply(modes.waves, modes.coef);
  augmented.col(mode_count) = residual;
  triangularize(augmented, mode_count);
  const double modal_error =
      augmented.col(mode_count).head(mode_count).cwiseProduct(modes.amplifications).norm();
  double remainder = residual.norm();
  if (fit.sum.learned) {
    // The round-off of a high-frequency source is uncorrelated noise, which the equation averages
    // out.
    const CollocationRows perturbed_rows = equation.assemble_rows(equation.perturb_points(points));
    const ComplexVector perturbed = compute_row_residual(perturbed_rows, fit.sum, equation.is_real);
    remainder =
        std::min(remainder, bound_correlated_norm(residual, perturbed / estimate.field_norm));
  }
  // No samples are held out, so the fit can hide their error in the weak modes. The equation's
  // coefficients are rounded too.
  const double hidden_error =
      estimate.amplification * (estimate.sample_residual / estimate.field_norm + kEpsilon);
  return modal_error + modes.amplifications(mode_count - 1) * remainder + hidden_error +
         estimate_field_round_off(equation, fit.sum) / estimate.field_norm;
}

}  // namespace

FreeWaveFit validate_free_waves(const Equation& equation, WaveSum sum, double resolved_wavenumber,
                                const WeakModes& modes) {
  FreeWaveFit fit{std::move(sum)};
  ErrorEstimate& estimate = fit.estimate;
  const bool has_modes = modes.amplifications.size() > 0;
  const Index point_count =
      fit.sum.learned && has_modes
          ? kRoundOffValidationPoints
          : kMinValidationPoints + 2 * count_basis_functions(equation, fit.sum);
  const CollocationPoints points = equation.make_points(point_count, resolved_wavenumber, true);
  const CollocationRows rows = equation.assemble_rows(points);
  const WaveRows wave_rows(rows, equation.is_real);
  ComplexVector residual = rows.values - wave_rows.apply(fit.sum);
  estimate.interior_residual = compute_segment_norm(residual, 0, rows.interior_count);
  estimate.boundary_residual =
      compute_segment_norm(residual, rows.interior_count, rows.boundary_count);
  estimate.sample_residual = compute_segment_norm(
      residual, rows.interior_count + rows.boundary_count, rows.get_sample_count());
  estimate.data_norm = compute_stable_norm(equation.get_dense_rows().values);
  const WaveRows norm_rows(
      make_rms_rows(equation.make_interior_points(kMinValidationPoints).interior),
      equation.is_real);
  estimate.field_norm = compute_stable_norm(norm_rows.apply(fit.sum));
  if (equation.is_interior_only) estimate.relative_error = estimate.get_relative_residual();
  if (!has_modes) return fit;

  estimate.amplification = estimate.stability = modes.amplifications(0);
  estimate.resonance_ratio =
      modes.amplifications(0) / modes.amplifications(modes.amplifications.size() - 1);
  estimate.is_singular = modes.is_singular;
  if (estimate.is_singular) {
    estimate.relative_error = kInfinity;
  } else if (estimate.field_norm != 0.0) {
    estimate.relative_error =
        amplify_residual(equation, fit, modes, points, rows, wave_rows, std::move(residual));
  } else if (estimate.get_residual_norm() == 0.0) {
    estimate.relative_error = 0.0;
  }
  return fit;
}

void add_dense_residual(const Equation& equation, FreeWaveFit& fit) {
  constexpr double kSamplingErrorFactor = 2.0;
  ErrorEstimate& estimate = fit.estimate;
  const CollocationRows& rows = equation.get_dense_rows();
  const double residual = compute_segment_norm(
      compute_row_residual(rows, fit.sum, equation.is_real), 0, rows.interior_count);
  const double threshold = kSamplingErrorFactor * estimate.get_residual_norm();
  const bool is_consistent = residual <= threshold;
  log_decision("check_dense_points", "residual", residual, threshold,
               is_consistent ? "consistent with the validation points" : "added to the error");
  if (is_consistent) return;
  estimate.interior_residual = residual;
  estimate.relative_error += equation.is_interior_only
                                 ? residual / estimate.data_norm
                                 : estimate.amplification * residual / estimate.field_norm;
}

bool has_amplification_converged(const Equation& equation, const ErrorEstimate& estimate,
                                 double previous_amplification) {
  constexpr double kMaxGrowth = 1.5;
  // Below kLatticeResonanceRatio, since the smallest lattice underestimates even an exact
  // resonance.
  constexpr double kMaxNonresonantRatio = 20.0;
  // If samples replace a condition, each larger lattice can deviate more between the samples.
  const bool has_all_conditions = std::ranges::count(equation.problem.conditions, nullptr) == 0;
  return equation.is_interior_only ||
         (has_all_conditions && estimate.resonance_ratio < kMaxNonresonantRatio) ||
         estimate.amplification < kMaxGrowth * previous_amplification;
}

bool is_lattice_resonance_limited(const ErrorEstimate& estimate, double tol) {
  constexpr double kNonresonantAmplification = 10.0;
  return estimate.resonance_ratio > kLatticeResonanceRatio &&
         kNonresonantAmplification * estimate.get_residual_norm() <= tol * estimate.field_norm;
}

void add_free_wave_counts(const FreeWaveFit& fit, bool is_real, HelmholtzSummary& summary) {
  const WaveSum& sum = fit.sum;
  const auto dim = static_cast<int>(sum.wavevectors.cols);
  summary.n_waves += static_cast<int>(sum.size());
  summary.n_learned += static_cast<int>(sum.learned ? sum.size() : fit.high_frequency_count);
  summary.n_unknowns += static_cast<int>(fit.high_frequency_count) * dim;
  for (Index j = 0; j < sum.size(); ++j) {
    bool oscillates = false;
    bool decays = false;
    for (Index a = 0; a < dim; ++a) {
      oscillates = oscillates || sum.wavevectors(j, a).real() != 0.0;
      decays = decays || sum.wavevectors(j, a).imag() != 0.0;
    }
    summary.n_unknowns += is_real && !oscillates ? 1 : 2;
    if (sum.learned) summary.n_unknowns += (oscillates ? dim : 0) + (decays ? dim : 0);
  }
}

}  // namespace spanfit::internal

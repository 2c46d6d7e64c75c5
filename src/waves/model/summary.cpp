#include "waves/model/summary.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/linalg/factorize.h"
#include "core/linalg/gram.h"
#include "waves/data/matrix_helpers.h"
#include "waves/selection/criterion.h"
#include "waves/selection/redundancy.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

/// The smallest eigenvalue of the Hessian, with each parameter in radians or in wavevector units.
double compute_min_curvature(const Problem& problem, const Fit& fit) {
  if (fit.get_parameter_count() == 0) return 0.0;
  Vector units = Vector::Zero(fit.get_parameter_count());
  for (const DerivativeTerm& term : fit.terms) {
    units(term.parameter) +=
        std::norm(term.factor) * square(compute_norm(fit.tangents[term.column].direction));
  }
  for (double& unit : units)
    unit = (problem.has_free_wavevectors() ? 1.0 : problem.space.high) / std::sqrt(unit);
  const Matrix hessian =
      scale_matrix_columns(scale_matrix_rows(units, fit.evaluation.hessian), units);
  if (!hessian.allFinite()) return 0.0;  // A parameter has no effect at all.
  return std::max(0.0, decompose_hermitian(hessian, false).values(fit.get_parameter_count() - 1));
}

void add_geometry_note(const Problem& problem, const Vector& normal, PlaneWaveSummary& summary) {
  const Matrix& frame = problem.samples.frame;
  if (normal.size() > 0) {
    std::vector<double> rounded = to_std(normal);
    for (double& value : rounded) value = std::abs(value) < 1e-9 ? 0.0 : value;
    const std::string side = fmt::format("({:.3g})", fmt::join(rounded, ", "));
    summary.notes.push_back(
        frame.rows() - frame.cols() == 1
            ? "The points span one dimension less than the space, so a direction and its mirror "
              "image fit equally (mirror ambiguity). Directions are given in the half-space d·" +
                  side + " >= 0."
            : "The points leave several dimensions unsampled, so a cone of directions fits equally "
              "(mirror and cone ambiguity). Directions are given on the side of " +
                  side + ".");
  } else if (frame.cols() < frame.rows() && problem.fits_speed()) {
    summary.notes.emplace_back(
        "The points span only a line or a plane, so the speed is the apparent one along it.");
  } else if (frame.cols() < frame.rows()) {
    summary.notes.push_back(
        fmt::format("The points span {} of {} dimensions. Wavevectors are given with no part "
                    "outside that span.",
                    frame.cols(), frame.rows()));
  }
}

/// Whether a wave is nearly constant, with a mean that the intercept cancels.
bool has_trend_wave(const Problem& problem, const Fit& fit) {
  if (fit.size() == 0) return false;
  const Vector mean_energies = compute_mean_energies(problem, fit);
  if (!(mean_energies.maxCoeff() > problem.variance)) return false;
  const Vector energies = compute_wave_energies(problem, fit);
  for (Index j = 0; j < fit.size(); ++j) {
    if (mean_energies(j) > 0.99 * energies(j)) return true;
  }
  return false;
}

void add_fit_notes(const SelectionCriterion& criterion, const Fit& fit, PlaneWaveSummary& summary) {
  const Problem& problem = criterion.problem;
  if (summary.n_supported < fit.size()) {
    summary.notes.push_back(
        fmt::format("The data support {} of the {} waves.", summary.n_supported, fit.size()));
  }
  if (fit.independent_fraction < 0.5) {
    summary.notes.push_back(
        fmt::format("The residual repeats across columns, as with curved wavefronts or "
                    "uncalibrated sensors, so the {} columns count as {:.1f} independent ones.",
                    problem.samples.columns(),
                    fit.independent_fraction * static_cast<double>(problem.samples.columns())));
  }
  if (has_trend_wave(problem, fit)) {
    summary.notes.emplace_back(
        "A wave much longer than the record models a trend. Its amplitude and the intercept "
        "nearly cancel, and only their sum is determined.");
  }
  if (find_cancelling_wave(criterion, fit)) {
    summary.notes.emplace_back(
        "Some waves are too close to be resolved, and nearly cancel: only their sum is "
        "determined.");
  }
  if (summary.stop_reason == StopReason::kMaxWaves) {
    summary.notes.emplace_back("The fit stopped at max_waves; the data may hold more.");
  }
  if (summary.stop_reason == StopReason::kMaxRounds) {
    summary.notes.emplace_back("The search reached its round limit; the data may hold more waves.");
  }
  if (!fit.converged) {
    summary.notes.emplace_back("The last refinement stopped before it reached its tolerance.");
  }
}

}  // namespace

PlaneWaveSummary summarize_fit(const SearchContext& context, const Fit& fit,
                               const EnergyBudget& energy, const Vector& normal) {
  const Problem& problem = context.problem;
  const Samples& samples = problem.samples;
  const double scale = samples.value_scale;
  const double round_off = compute_round_off_cost(problem, fit.field);
  PlaneWaveSummary summary = context.state.summary;
  summary.converged = fit.converged;
  summary.n_samples = samples.active_row_count;
  summary.cost = fit.cost() / scale / scale;
  summary.relative_residual = energy.total > 0.0 ? std::sqrt(energy.residual / energy.total) : 0.0;
  summary.explained_variance = energy.variance > round_off
                                   ? 1.0 - energy.residual / energy.variance
                                   : static_cast<double>(is_exact(problem, fit));
  const double reference_energy = problem.has_intercept ? energy.variance : energy.total;
  if (reference_energy > round_off) {
    const double residual_fraction =
        std::min(1.0, std::max(energy.noise, energy.wave_residual) / reference_energy);
    summary.noise_energy = problem.has_remainder()
                               ? std::min(residual_fraction, energy.noise / reference_energy)
                               : residual_fraction;
    summary.remainder_energy = residual_fraction - summary.noise_energy;
  }
  summary.wave_energy = 1.0 - summary.noise_energy - summary.remainder_energy;
  summary.noise_level =
      std::sqrt(energy.noise / static_cast<double>(samples.active_row_count * samples.columns())) /
      scale;
  summary.gram_spectrum = to_std(compute_gram_eigenvalues(compute_basis_gram(problem, fit).matrix));
  summary.curvature = compute_min_curvature(problem, fit) / scale / scale;
  add_geometry_note(problem, normal, summary);
  add_fit_notes(context.criterion, fit, summary);
  return summary;
}

}  // namespace spanfit::internal

namespace spanfit {

const char* to_string(StopReason reason) {
  constexpr std::array kNames{"exact",     "not_significant", "count_reached",
                              "max_waves", "out_of_data",     "max_rounds"};
  return kNames.at(static_cast<std::size_t>(reason));
}

}  // namespace spanfit

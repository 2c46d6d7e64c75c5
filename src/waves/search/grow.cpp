#include "waves/search/grow.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "waves/heuristics.h"
#include "waves/search/proposal.h"
#include "waves/search/refine.h"
#include "waves/selection/redundancy.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

struct GrowthProposal {
  FieldProposal proposal;
  bool is_single_addition = false;
};

/// The predicted cost reduction from damping each wave, or zero where it is not significant.
Vector predict_damping_reductions(const SelectionCriterion& criterion, const Fit& fit) {
  if (!criterion.problem.selects_damping()) return Vector::Zero(fit.size());
  Vector reductions = compute_damping_scores(criterion.problem, fit).cost_reductions;
  const double threshold = criterion.compute_thresholds(fit).damping;
  const double min_fraction = threshold / (threshold + fit.cost());
  for (Index j = 0; j < fit.size(); ++j) {
    if (reductions(j) < min_fraction * fit.cost() * fit.field.waves[j].noise_ratio)
      reductions(j) = 0.0;
  }
  return reductions;
}

/// Proposes the additions and dampings whose predicted cost reduction is near the best. Empty if
/// there is none.
std::optional<GrowthProposal> propose_growth(const Problem& problem, const Fit& fit,
                                             std::span<const SpectralPeak> peaks,
                                             const Vector& damping_reductions) {
  const double best_damping = fit.size() > 0 ? damping_reductions.maxCoeff() : 0.0;
  const double best = std::max(peaks.empty() ? 0.0 : peaks[0].cost_reduction, best_damping);
  // A first-order optimiser stops short of the minimum, and that residual is not a new wave.
  const double unconverged_cost = problem.options.optimizer == Optimizer::kLevenbergMarquardt
                                      ? 0.0
                                      : predict_remaining_reduction(fit.evaluation);
  if (best <= unconverged_cost) return {};
  const double min_reduction = std::max(kMinFractionOfBestReduction * best, unconverged_cost);

  FieldProposal proposal{"grow", fit.field};
  std::vector<Wave>& waves = proposal.field.waves;
  const Index parameter_count = problem.count_wave_parameters();
  double dof =
      count_residual_dof(problem, fit) -
      static_cast<double>(std::ssize(peaks) * (2 * problem.samples.columns() + parameter_count));
  for (Index j = 0; j < fit.size(); ++j) {
    if (damping_reductions(j) < min_reduction) continue;
    dof -= static_cast<double>(parameter_count);
    if (dof < 1.0) continue;
    waves[j].damped = true;
    proposal.expected_reduction = std::min(proposal.expected_reduction, damping_reductions(j));
    log_wave_decision("damp_wave", "predicted_reduction", damping_reductions(j), min_reduction,
                      "proposed", waves[j].vector);
  }

  const bool has_damping = std::ranges::any_of(waves, &Wave::damped);
  // If all waves are damped, a new one starts damped too. Pruning reverts that if it is wrong.
  const bool starts_damped = problem.selects_damping() && fit.size() > 0 &&
                             std::ranges::all_of(fit.field.waves, &Wave::damped);
  for (const SpectralPeak& peak : peaks) {
    const double threshold =
        peak.is_above_side_lobes && !has_damping ? unconverged_cost : min_reduction;
    if (peak.cost_reduction < threshold) continue;
    // A wave that lacks its damping leaves peaks on both sides.
    bool is_explained_by_damping = false;
    for (Index j = 0; j < fit.size() && !is_explained_by_damping; ++j) {
      is_explained_by_damping =
          damping_reductions(j) >= std::max(min_reduction, 0.5 * peak.cost_reduction) &&
          waves[j].damped &&
          compute_separation(problem.samples, waves[j].vector, peak.vector) < 2.0 * kPi;
    }
    if (is_explained_by_damping) continue;
    Wave& wave = waves.emplace_back(make_initial_wave(problem, peak.vector));
    wave.noise_ratio = peak.noise_ratio;
    wave.damped = wave.damped || starts_damped;
    ++proposal.added_count;
    proposal.expected_reduction = std::min(proposal.expected_reduction, peak.cost_reduction);
    log_wave_decision("add_wave", "predicted_reduction", peak.cost_reduction, threshold, "proposed",
                      wave.vector);
  }
  if (proposal.expected_reduction == kInfinity) return {};
  const bool is_single_addition = proposal.added_count == 1 && best_damping < min_reduction;
  return GrowthProposal{std::move(proposal), is_single_addition};
}

}  // namespace

Wave make_initial_wave(const Problem& problem, ComplexPoint vector) {
  // A real sinusoid exactly at zero or the Nyquist frequency has a zero sine column.
  if (const std::optional<Point> point = find_self_conjugate_point(problem, vector)) {
    const double shift = kPi / 4.0 / compute_wave_width(problem.samples, vector)(0);
    if (std::abs(vector(0).real() - (*point)(0)) < 0.5 * shift)
      vector(0) += (*point)(0) > 0.0 ? -shift : shift;
  }
  return problem.make_wave(vector);
}

bool try_growing(SearchContext& context, Fit& fit, const std::vector<SpectralPeak>& peaks,
                 Index max_waves) {
  const Problem& problem = context.problem;
  const auto get_highest_peaks = [&](Index max_count) {
    const Index count =
        std::clamp<Index>(std::min(max_waves - fit.size(), max_count), 0, std::ssize(peaks));
    return std::span(peaks).first(count);
  };
  std::optional<GrowthProposal> growth = propose_growth(
      problem, fit, get_highest_peaks(1 + problem.samples.active_row_count / kSamplesPerAddedWave),
      predict_damping_reductions(context.criterion, fit));
  if (!growth) return false;
  if (try_proposal(context, fit, std::move(growth->proposal))) return true;
  if (growth->is_single_addition) return false;
  growth = propose_growth(problem, fit, get_highest_peaks(1), Vector::Zero(fit.size()));
  return growth && try_proposal(context, fit, std::move(growth->proposal));
}

Fit add_padding_waves(ScanningContext& context, Fit fit, Index wave_count) {
  const Problem& problem = context.problem;
  while (fit.size() < wave_count) {
    Field field = fit.field;
    Wave& wave = field.waves.emplace_back(
        make_initial_wave(problem, context.scanner.find_best_resolved_candidate(fit)));
    log_wave_decision("add_padding_wave", "wave_count", static_cast<double>(fit.size()),
                      static_cast<double>(wave_count), "added", wave.vector);
    ++context.state.summary.born;
    const MinimizerOptions options = make_final_tolerances(problem, field);
    if (!is_exact(problem, fit)) {
      Fit refined = refine(context, field, options);
      if (refined.converged && !has_redundant_waves(problem, refined)) {
        fit = std::move(refined);
        continue;
      }
    }
    // The residual is zero, or the wave converges onto another one, so it is frozen.
    wave.frozen = wave.is_padding = true;
    fit = refine(context, std::move(field), options);
  }
  return fit;
}

}  // namespace spanfit::internal

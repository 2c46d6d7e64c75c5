#include "waves/search/restart.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "waves/heuristics.h"
#include "waves/search/interpolant.h"
#include "waves/search/matrix_pencil.h"
#include "waves/search/proposal.h"
#include "waves/search/prune.h"
#include "waves/search/refine.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

/// Whether a wave is within a resolution cell of another or of its own conjugate. An unresolved
/// pair may also appear as one damped wave, which counts if `includes_damped`.
bool has_unresolved_waves(const Problem& problem, const Fit& fit, bool includes_damped) {
  const std::vector<Wave>& waves = fit.field.waves;
  for (std::size_t j = 0; j < waves.size(); ++j) {
    if (waves[j].frozen) continue;
    if ((waves[j].damped && includes_damped) || find_self_conjugate_point(problem, waves[j].vector))
      return true;
    for (std::size_t i = 0; i < j; ++i) {
      if (compute_separation(problem.samples, waves[i].vector, waves[j].vector) < kPi) return true;
    }
  }
  return false;
}

/// Errors of the matrix pencil give close directions a weak decay, with which they converge very
/// slowly. Empty if no wave has one.
std::optional<Field> remove_weak_decay(const Problem& problem, Field field) {
  constexpr double kMaxWeakDecay = 0.5;  // Across the half width.
  if (!problem.space.is_sphere || !problem.selects_damping()) return {};
  bool has_changed = false;
  for (Wave& wave : field.waves) {
    if (wave.frozen || !wave.damped ||
        compute_corner_decay(problem.samples, wave.vector) > kMaxWeakDecay)
      continue;
    Point real = get_real_part(wave.vector);
    if (const double norm = compute_norm(real); norm > 0.0) real /= norm;
    real *= problem.space.high;
    wave.vector = make_complex_point(real);
    wave.damped = false;
    has_changed = true;
  }
  if (!has_changed) return {};
  return field;
}

/// Solves the amplitudes, and keeps the frozen waves and at most `max_waves` above the noise.
Field remove_negligible_waves(SearchContext& context, const Field& field, Index max_waves) {
  Field fixed = field;
  for (Wave& wave : fixed.waves) wave.frozen = true;
  const Fit fit = solve_coefficients(context.problem, context.state, std::move(fixed));
  const Vector energies = compute_wave_energies(context.problem, fit);
  std::vector<double> sorted = to_std(energies);
  std::ranges::sort(sorted, std::greater());
  const double min_energy = std::max(0.5 * context.criterion.compute_thresholds(fit).wave,
                                     fit.size() > max_waves ? sorted[max_waves] : 0.0);
  Field result = fit.field.copy_without_waves();
  for (Index j = 0; j < fit.size(); ++j) {
    if (!field.waves[j].frozen && !(energies(j) > min_energy)) continue;
    result.waves.emplace_back(fit.field.waves[j]).frozen = field.waves[j].frozen;
  }
  return result;
}

}  // namespace

RestartPolicy::RestartPolicy(ScanningContext& context, Index max_waves)
    : context_(context),
      problem_(context.problem),
      max_waves_(max_waves),
      last_resolved_iteration_(context.state.summary.iterations) {}

void RestartPolicy::restart_if_slow(Fit& fit) {
  constexpr double kMaxCostRatio = 1e-3;
  const int iteration = context_.state.summary.iterations;
  if (fit.cost() > kMaxCostRatio * last_restart_cost_ || is_exact(problem_, fit) ||
      !has_unresolved_waves(problem_, fit, true)) {
    last_resolved_iteration_ = iteration;
    return;
  }
  if (fit.converged) {
    // Converged rounds may still reduce the cost slowly. Restart once their total work equals that
    // of a restart.
    if (last_restart_cost_ != kInfinity || !(fit.cost() < kGoodFitCostFraction * problem_.energy))
      return;
    constexpr int kRestartOverheadSweeps = 8;
    const int max_sweeps = kRestartOverheadSweeps + estimate_pencil_sweeps(problem_, fit);
    const int sweeps = iteration - last_resolved_iteration_;
    if (sweeps <= max_sweeps) return;
    log_decision("restart", "sweeps_with_unresolved_waves", sweeps, max_sweeps, "started");
    try_restart(fit);
    return;
  }
  // Run up to estimate_pencil_sweeps iterations first, so that the total work is at most twice that
  // of the restart.
  constexpr int kMaxCheapRestartSweeps = 13;
  MinimizerOptions options = make_coarse_tolerances(problem_, fit.field, kInfinity);
  options.max_iterations = estimate_pencil_sweeps(problem_, fit);
  if (options.max_iterations > kMaxCheapRestartSweeps) {
    fit = prune(context_, refine(context_, fit.field, options), PruningMode::kQuick);
  }
  if (fit.converged || is_exact(problem_, fit)) return;
  log_step("restart", "refinement of unresolved waves did not converge");
  try_restart(fit);
}

bool RestartPolicy::restart_if_stalled(Fit& fit) {
  constexpr double kMaxCostRatio = 0.9;
  if (!(fit.cost() < kMaxCostRatio * last_stall_cost_)) return false;
  last_stall_cost_ = fit.cost();
  // A short record with many equally strong waves has no dominant peak, like noise.
  const bool may_have_flat_spectrum = problem_.samples.active_row_count <= kMaxShortRecordLength &&
                                      fit.cost() / problem_.energy > kPoorFitCostFraction &&
                                      problem_.samples.columns() == 1;
  // If the residual is white, damped waves are not unresolved pairs.
  const bool is_residual_white =
      problem_.has_free_wavevectors() && std::ranges::all_of(fit.field.waves, [](const Wave& wave) {
        return wave.noise_power < kColouredNoisePower;
      });
  const char* reason = is_undersampled(problem_, fit) ? "few samples"
                       : may_have_flat_spectrum       ? "short record with a poor fit"
                       : context_.scanner.is_residual_concentrated() ? "concentrated residual"
                       : has_unresolved_waves(problem_, fit, !is_residual_white)
                           ? "unresolved waves"
                           : nullptr;
  if (!reason) return false;
  log_step("restart", "growth stalled: {}", reason);
  return try_restart(fit);
}

bool RestartPolicy::try_restart(Fit& fit) {
  last_restart_cost_ = fit.cost();
  const auto estimate = [&](const Fit& from, PencilSource source) {
    return estimate_by_matrix_pencil(problem_, context_.state, from, source);
  };
  if (!is_regular_line(problem_.samples))
    return try_restart_from(fit, estimate(fit, PencilSource::kInterpolant));
  const Fit original = fit;
  const bool has_improved = try_restart_from(fit, estimate(fit, PencilSource::kSamples));
  // The pencil reads few samples. If the signal is oversampled, an interpolant averages the noise
  // of all of them.
  if ((has_improved && fit.converged) || is_exact(problem_, fit) ||
      !is_oversampled(problem_, original))
    return has_improved;
  return try_restart_from(fit, estimate(original, PencilSource::kInterpolant)) || has_improved;
}

bool RestartPolicy::try_restart_from(Fit& fit, const std::optional<Field>& estimate) {
  if (!estimate) return false;
  // The pencil overestimates the number of waves.
  Field field = remove_negligible_waves(context_, *estimate, max_waves_);
  const Index added_count = field.size() - std::ranges::count_if(field.waves, &Wave::frozen);
  const auto try_field = [&](Field start) {
    return try_proposal(context_, fit,
                        {"restart", std::move(start), added_count,
                         context_.criterion.compute_thresholds(fit).wave});
  };
  std::optional<Field> undamped = remove_weak_decay(problem_, field);
  const bool has_improved = undamped && try_field(std::move(*undamped));
  if (has_improved && is_exact(problem_, fit)) return true;
  return try_field(std::move(field)) || has_improved;
}

bool is_undersampled(const Problem& problem, const Fit& fit) {
  return problem.samples.active_row_count <= kMaxSmallSampleCount &&
         (fit.cost() / problem.energy > kGoodFitCostFraction || fit.independent_fraction < 1.0 ||
          4 * fit.size() >= problem.count_identifiable_waves());
}

}  // namespace spanfit::internal

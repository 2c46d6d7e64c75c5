#include "helmholtz/trefftz/adaptive_solver.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/runtime/log.h"
#include "helmholtz/heuristics.h"
#include "helmholtz/trefftz/hp_refiner.h"
#include "helmholtz/trefftz/sparse_approximation.h"

namespace spanfit::internal {
namespace {

/// Whether a resonance, rather than a size limit or a singularity, keeps the error above `tol`.
bool is_cell_resonance_limited(const ErrorEstimate& estimate, double tol) {
  const double ratio = estimate.resonance_ratio;
  return ratio > kCellResonanceRatio &&
         (!estimate.is_size_limited || estimate.relative_error < ratio * tol ||
          kRoundOffResidual * ratio > tol);
}

/// Reports the location of the smallest cell, if refinement has concentrated there.
void add_singularity_note(const Mesh& mesh, HelmholtzSummary& summary) {
  constexpr double kMaxRelativeRadius = 0.02;
  const Region& smallest = *std::ranges::min_element(mesh.cells, {}, &Region::radius);
  if (smallest.radius > kMaxRelativeRadius * mesh.get_extent()) return;
  summary.notes.push_back(fmt::format(
      "The field seems singular near ({:.3g}). If the data jump there, make that point a vertex.",
      fmt::join(to_std(smallest.get_centre()), ", ")));
}

void set_cell_counts(const CellSolution& solution, HelmholtzSummary& summary) {
  summary.n_cells = static_cast<int>(solution.cells.size());
  summary.n_waves = static_cast<int>(solution.count_functions());
  summary.n_unknowns = 2 * summary.n_waves;
  for (const Cell& cell : solution.cells) {
    const Array<Complex>& vectors = cell.waves.wavevectors;
    for (Index j = 0; j < vectors.rows && cell.waves.learned; ++j) {
      const bool is_evanescent =
          std::any_of(&vectors(j), &vectors(j) + vectors.cols,
                      [](Complex component) { return component.imag() != 0.0; });
      ++summary.n_learned;
      summary.n_unknowns += static_cast<int>(vectors.cols - 1) * (is_evanescent ? 2 : 1);
    }
  }
}

class AdaptiveTrefftzSolver {
 public:
  explicit AdaptiveTrefftzSolver(const CellTask& task)
      : task_(task),
        refiner_(task),
        sparse_attempt_error_(task.problem.options.fewest_waves
                                  ? task.tol
                                  : std::max(task.tol, kSparseAttemptError)) {}

  TrefftzResult solve() {
    for (;;) {
      const CellSolution current = refiner_.solve();
      record_round(current);
      if (update_best(current) || has_stalled(current) || !refine(current)) return make_result();
    }
  }

 private:
  void record_round(const CellSolution& solution) {
    const ErrorEstimate& estimate = solution.estimate;
    history_.push_back({static_cast<int>(solution.cells.size()),
                        static_cast<int>(solution.count_functions()), estimate.relative_error});
    const SolveRound& round = history_.back();
    report_progress(round.n_waves, round.estimated_error);
    log_step("trefftz_round", "{} cells, {} functions, residual = {:.4g}, resonance_ratio = {:.4g}",
             round.n_cells, round.n_waves, estimate.get_relative_residual(),
             estimate.resonance_ratio);
  }

  /// Keeps `current`, or its sparse approximation, if it is the best. Returns whether the best has
  /// converged.
  bool update_best(const CellSolution& current) {
    const ErrorEstimate& estimate = current.estimate;
    // A large amplification that is still growing comes from a mode that is not yet resolved.
    const double max_amplification =
        2.0 * std::exchange(previous_amplification_, estimate.amplification);
    const bool is_reliable = estimate.resonance_ratio < kCellResonanceRatio ||
                             estimate.amplification < max_amplification;
    if (best_.cells.empty() || !is_reliable ||
        estimate.relative_error < best_.estimate.relative_error) {
      best_ = current;
    }
    if (!is_reliable) {
      log_decision("estimate_error", "amplification", estimate.amplification, max_amplification,
                   "still growing, so the estimate is unreliable");
      return false;
    }
    if (estimate.relative_error <= sparse_attempt_error_) {
      sparse_attempt_error_ = std::max(task_.tol, estimate.relative_error / kSparseRetryFactor);
      if (auto sparse = find_sparse_approximation(task_, refiner_.get_mesh(),
                                                  refiner_.get_root_cells(), current)) {
        best_ = std::move(*sparse);
        record_round(best_);
      }
    }
    const bool has_converged = best_.estimate.relative_error <= task_.tol;
    log_decision("estimate_error", "estimated_error", best_.estimate.relative_error, task_.tol,
                 has_converged ? "converged" : "not converged");
    return has_converged;
  }

  /// Updates the count of rounds in which the residual has not halved.
  bool has_stalled(const CellSolution& current) {
    const double residual = current.estimate.get_relative_residual();
    if (residual < 0.5 * reference_residual_) {
      reference_residual_ = residual;
      max_stalled_waves_ = static_cast<double>(
          kMaxStalledGrowth * std::max(kMinStalledFunctions, current.count_functions()));
      stalled_rounds_ = 0;
      return false;
    }
    if (++stalled_rounds_ == kMaxStalledRounds) {
      log_decision("check_progress", "stalled_rounds", stalled_rounds_, kMaxStalledRounds,
                   "stalled");
      return true;
    }
    // The residual relative to the data, or to a field that a resonance has amplified.
    const ErrorEstimate& best = best_.estimate;
    const double scaled_residual =
        std::min(best.get_relative_residual(), best.relative_error / best.resonance_ratio);
    const bool is_round_off = scaled_residual < kRoundOffResidual;
    log_decision("check_progress", "residual", scaled_residual, kRoundOffResidual,
                 is_round_off ? "stalled at round-off" : "did not halve, but is above round-off");
    return is_round_off;
  }

  /// Whether, at the convergence rate of the last two rounds, `tol` needs more than `max_waves`. In
  /// 3D, the rounds up to that limit would take minutes.
  bool is_predicted_to_exceed_max_waves() const {
    if (task_.problem.mesh->dim() != 3 || history_.size() < 3 ||
        history_.back().n_waves < kMinExtrapolationFunctions) {
      return false;
    }
    const double max_waves = task_.problem.options.max_waves;
    const SolveRound& latest = history_.back();
    const SolveRound& earlier = history_[history_.size() - 3];
    const bool exceeds = std::log(latest.estimated_error / task_.tol) *
                             std::log(1.0 * latest.n_waves / earlier.n_waves) >
                         std::log(earlier.estimated_error / latest.estimated_error) *
                             std::log(max_waves / latest.n_waves);
    if (exceeds) log_step("check_size", "the extrapolated size exceeds max_waves = {}", max_waves);
    return exceeds;
  }

  /// Returns whether there is another round.
  bool refine(const CellSolution& current) {
    is_size_limited_ = is_predicted_to_exceed_max_waves() || !refiner_.refine(current) ||
                       refiner_.exceeds_size_limits();
    if (is_size_limited_) return false;
    const double wave_count = refiner_.count_waves();
    if (wave_count <= max_stalled_waves_) return true;
    log_decision("check_progress", "waves", wave_count, max_stalled_waves_,
                 "stalled: the basis grew, but the residual did not halve");
    return false;
  }

  TrefftzResult make_result() {
    ErrorEstimate estimate = best_.estimate;
    estimate.is_size_limited = is_size_limited_;
    estimate.is_resonance_limited = is_cell_resonance_limited(estimate, task_.tol);
    HelmholtzSolution solution;
    HelmholtzSummary& summary = solution.summary;
    set_cell_counts(best_, summary);
    set_error_summary(estimate, task_.tol, summary);
    if (summary.status == SolveStatus::kStalled) add_singularity_note(refiner_.get_mesh(), summary);
    if (summary.converged && estimate.resonance_ratio > kCellResonanceRatio) {
      summary.notes.push_back(fmt::format(
          "The problem is near a resonance: errors in its data grow about {:.0e} times.",
          estimate.resonance_ratio));
    }
    summary.history = std::move(history_);
    solution.is_real = best_.is_real;
    solution.free_waves = task_.particular;
    solution.cells = std::move(best_.cells);
    return {std::move(solution), estimate};
  }

  const CellTask& task_;
  HpRefiner refiner_;
  CellSolution best_;
  std::vector<SolveRound> history_;
  double sparse_attempt_error_;  ///< The error at which to try a sparse approximation next.
  double previous_amplification_ = 0.0;
  double reference_residual_ = kInfinity;  ///< The relative residual when it last halved.
  double max_stalled_waves_ = 0.0;
  int stalled_rounds_ = 0;
  bool is_size_limited_ = false;
};

}  // namespace

TrefftzResult solve_trefftz(const ValidatedProblem& problem, double tol,
                            const WaveSum& particular) {
  const CellTask task{problem, tol, particular};
  return AdaptiveTrefftzSolver(task).solve();
}

}  // namespace spanfit::internal

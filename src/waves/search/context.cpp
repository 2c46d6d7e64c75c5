#include "waves/search/context.h"

#include "core/runtime/log.h"
#include "core/runtime/progress.h"

namespace spanfit::internal {

ScanningContext::ScanningContext(const Problem& problem, SearchState& state)
    : SearchContext(problem, state, 1.0), scanner(problem) {
  criterion.trial_count = scanner.count_trials();
}

bool ScanningContext::extend_scan_range() {
  if (!scanner.extend_range()) return false;
  criterion.trial_count = scanner.count_trials();
  return true;
}

void log_wave_decision(std::string_view step, std::string_view quantity, double value,
                       double threshold, std::string_view outcome, const ComplexPoint& vector) {
  if (!is_log_enabled()) return;
  log_decision(step, quantity, value, threshold,
               fmt::format("{} at {}", outcome, format_wavevector(vector)));
}

void record_round(SearchContext& context, const Fit& fit) {
  PlaneWaveSummary& summary = context.state.summary;
  const double energy = context.problem.energy;
  Round round{static_cast<int>(fit.size()), summary.born, summary.pruned,
              energy > 0.0 ? std::sqrt(fit.cost() / energy) : 0.0};
  for (const Round& earlier : summary.history) {
    round.born -= earlier.born;
    round.pruned -= earlier.pruned;
  }
  summary.history.push_back(round);
  report_progress(round.n_waves, round.relative_residual);
}

}  // namespace spanfit::internal

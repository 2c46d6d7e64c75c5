// What every step of a search works with: the constant problem, and the mutable state.
#pragma once

#include <random>
#include <string_view>

#include "waves/spectrum/scan.h"

namespace spanfit::internal {

/// The mutable state of one fit, which its inner searches share.
struct SearchState {
  explicit SearchState(std::uint64_t seed) : random(seed) {}

  std::mt19937_64 random;
  PlaneWaveSummary summary;  ///< The search fills in the counters, the history and some notes.
};

/// For steps that do not scan.
struct SearchContext {
  SearchContext(const Problem& problem, SearchState& state, double trial_count)
      : problem(problem), state(state), criterion{problem, trial_count} {}

  const Problem& problem;
  SearchState& state;
  SelectionCriterion criterion;
};

/// The set-up of every search: a context whose criterion matches the candidates of its scanner.
struct ScanningContext : SearchContext {
  /// Refers to both arguments.
  ScanningContext(const Problem& problem, SearchState& state);

  std::vector<SpectralPeak> scan(Fit& fit) { return scanner.scan(criterion, fit, state.random); }

  /// `Scanner::extend_range`, with the thresholds raised to match.
  bool extend_scan_range();

  Scanner scanner;
};

/// `log_decision`, with the wavevector after the outcome.
void log_wave_decision(std::string_view step, std::string_view quantity, double value,
                       double threshold, std::string_view outcome, const ComplexPoint& vector);

/// Appends the fit to the summary's history, and reports progress.
void record_round(SearchContext& context, const Fit& fit);

}  // namespace spanfit::internal

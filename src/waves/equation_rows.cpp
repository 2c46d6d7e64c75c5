#include "waves/equation_rows.h"

#include "core/runtime/log.h"
#include "waves/data/symbol.h"
#include "waves/equation_problem.h"
#include "waves/search/loop.h"
#include "waves/search/prune.h"
#include "waves/search/refine.h"

namespace spanfit::internal {
namespace {

WaveSum to_wave_sum(const Samples& samples, const Field& field, double scale) {
  WaveSum sum;
  sum.centre = to_std(samples.centre);
  sum.learned = true;
  const bool has_constant = field.intercept.size() > 0;
  sum.wavevectors = Array<Complex>(field.size() + (has_constant ? 1 : 0), samples.dim());
  for (Index j = 0; j < field.size(); ++j) {
    const Wave& wave = field.waves[j];
    for (Index a = 0; a < samples.dim(); ++a) sum.wavevectors(j, a) = wave.vector(a);
    const Complex phase = bilinear(wave.vector, wave.anchor);
    sum.peak.push_back(-phase.imag());
    sum.coef.push_back(wave.amplitude(0) * std::polar(scale, -phase.real()));
  }
  if (has_constant) {
    sum.peak.push_back(0.0);
    sum.coef.emplace_back(scale * field.intercept(0));
  }
  return sum;
}

PlaneWaveOptions to_wave_options(const WaveSearch& search) {
  PlaneWaveOptions options;
  if (search.wavenumber > 0.0) {
    options.wavenumber = {search.wavenumber};
  } else {
    options.band = {0.0, search.band};
  }
  options.max_waves = static_cast<int>(search.max_waves);
  options.start = to_array(search.start);
  return options;
}

/// Removes the intercept if that at most doubles the cost.
void remove_negligible_intercept(const Samples& samples, Fit& fit) {
  if (fit.field.intercept.size() == 0) return;
  const double energy =
      square(fit.field.intercept(0)) * samples.symbol->factors().col(0).squaredNorm();
  if (!(energy <= fit.cost())) return;
  fit.evaluation.cost += energy;
  fit.field.intercept.resize(0);
}

}  // namespace

LearnedWaves learn_waves(const OperatorRows& rows, const WaveSearch& options) {
  const auto [problem, factor_scale] =
      make_equation_problem(rows, options.is_real, options.tolerance, to_wave_options(options));
  if (problem.energy == 0.0) return {to_wave_sum(problem.samples, {}, 0.0), 0.0};

  const Subtask subtask("wave_search");
  SearchState state(problem.options.seed);
  ScanningContext context(problem, state);
  Fit fit = refine_to_convergence(context, find_waves(context, make_initial_field(problem)).fit);
  // Waves and dampings that only compensated for incomplete convergence are now insignificant.
  fit = refine_to_convergence(context, prune(context, std::move(fit), PruningMode::kQuick));
  remove_negligible_intercept(problem.samples, fit);
  return {
      to_wave_sum(problem.samples, fit.field, 1.0 / (factor_scale * problem.samples.value_scale)),
      std::sqrt(fit.cost() / problem.energy)};
}

}  // namespace spanfit::internal

#include "waves/search/interference.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "waves/objective/make_problem.h"
#include "waves/objective/sweep.h"
#include "waves/search/loop.h"
#include "waves/search/refine.h"

namespace spanfit::internal {
namespace {

bool should_search_outside_band(const Problem& problem) {
  // Users also give a band to shorten a large scan, so large problems are not scanned without it.
  constexpr Index kMaxSampleCount1d = 1 << 18;
  const Samples& samples = problem.samples;
  if (samples.active_row_count > kMaxSampleCount1d >> (3 * samples.dim() - 3)) return false;
  // Above the Nyquist frequency, waves in the band have aliases outside it.
  const double step = samples.lattice_step.maxCoeff();
  return !(step > 0.0 && problem.space.high > kPi / step);
}

Field find_waves_outside_band(const Problem& problem, std::pair<double, double> band,
                              SearchState& state) {
  const Subtask subtask("out_of_band_search");
  // A wave within a resolution cell of the edge may belong to the band.
  const double margin = kPi / problem.samples.half_width.minCoeff();
  const auto is_outside = [&](const ComplexPoint& vector) {
    const double norm = compute_norm(get_real_part(vector));
    return norm < band.first - margin || norm > band.second + margin;
  };
  constexpr int kMaxInterferingWaveCount = 48;
  Problem unbanded = problem;
  unbanded.options.band.reset();
  unbanded.options.n_waves.reset();
  unbanded.options.max_waves = kMaxInterferingWaveCount;
  unbanded.space = {false, std::min(problem.space.low, compute_min_wavenumber(problem.samples)),
                    kInfinity};
  ScanningContext context(unbanded, state);
  Fit fit = solve_coefficients(unbanded, state, make_initial_field(unbanded).copy_without_waves());
  if (fit.cost() == 0.0 ||
      std::ranges::none_of(context.scan(fit), is_outside, &SpectralPeak::vector))
    return {};
  Field field = refine_to_convergence(context, find_waves(context, fit.field).fit).field;
  std::erase_if(field.waves, [&](const Wave& wave) { return !is_outside(wave.vector); });
  field.intercept.setZero();
  return field;
}

void subtract_field(const Field& field, Problem& problem) {
  Samples& samples = problem.samples;
  const double rounding_energy =
      problem.rounding_fraction * problem.energy + compute_round_off_cost(problem, field);
  Samples unweighted = samples;
  unweighted.weight = {};
  const Matrix residual = compute_residual(unweighted, samples.groups[0], field);
  Array<double> values(residual.rows(), residual.cols());
  for (Index i = 0; i < values.rows; ++i) {
    for (Index c = 0; c < values.cols && samples.get_weight(i) != 0.0; ++c)
      values(i, c) = residual(i, c) / samples.value_scale;
  }
  samples.replace_values(std::move(values));
  if (problem.device_samples) {
    problem.device_samples.reset();  // Frees the old copy first.
    problem.device_samples = copy_to_device(samples);
  }
  measure_energy(problem);
  // The values retain the rounding error of what was subtracted.
  problem.rounding_fraction = rounding_energy / std::max(problem.energy, 1e-300);
}

}  // namespace

void remove_interference(Problem& problem, SearchState& state) {
  if (!problem.options.band || !should_search_outside_band(problem)) return;
  // The counters and the history describe only the waves in the band.
  PlaneWaveSummary summary = state.summary;
  const Field field = find_waves_outside_band(problem, *problem.options.band, state);
  state.summary = std::move(summary);
  log_step("remove_interference", "{} wave(s) outside the band", field.size());
  if (field.waves.empty()) return;
  subtract_field(field, problem);
  state.summary.notes.push_back(
      fmt::format("{} strong wave(s) outside the band were fitted and subtracted from the data; "
                  "the model and its residual exclude them.",
                  field.size()));
}

}  // namespace spanfit::internal

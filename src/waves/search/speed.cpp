#include "waves/search/speed.h"

#include <algorithm>

#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "waves/search/grow.h"
#include "waves/search/loop.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

/// The largest wavenumber, at the highest frequency, that the search for a speed covers.
double choose_max_wavenumber(const Samples& samples) {
  // Aliases differ between frequencies, so broadband data can exceed the Nyquist wavenumber.
  constexpr double kBroadbandRangeFactor = 4.0;
  constexpr double kMinBroadbandRatio = 1.2;
  constexpr double kMaxSpeedCandidateCount = 1 << 16;
  const double min_scale = std::ranges::min_element(samples.groups, {}, &ColumnGroup::scale)->scale;
  const double exponent = 1.0 / static_cast<double>(samples.dim());
  const double cell_count = std::pow(samples.active_row_count, exponent);
  const double range_factor = min_scale * kMinBroadbandRatio < 1.0
                                  ? kBroadbandRangeFactor / compute_rms_wavenumber_scale(samples)
                                  : 1.0;
  const double step_count =
      std::min(range_factor * cell_count,
               std::max(cell_count, 0.5 * std::pow(kMaxSpeedCandidateCount, exponent)));
  return 0.5 * kPi * step_count / std::pow(samples.half_width.prod(), exponent);
}

ComplexPoint find_strongest_free_wavevector(Problem problem, SearchState& state) {
  const Subtask subtask("speed_search");
  constexpr int kMaxSpeedSearchWaveCount = 4;
  problem.space = {false, 0.0, choose_max_wavenumber(problem.samples)};
  problem.options.evanescent = false;
  problem.options.n_waves.reset();
  problem.options.max_waves = kMaxSpeedSearchWaveCount;
  ScanningContext context(problem, state);
  const Fit fit = add_padding_waves(context, find_waves(context, {}).fit, 1);
  const Vector energies = compute_wave_energies(problem, fit);
  return fit.field
      .waves[std::max_element(energies.data(), energies.data() + fit.size()) - energies.data()]
      .vector;
}

}  // namespace

Field initialize_speed(Problem& problem, SearchState& state) {
  SPANFIT_ASSERT(problem.fits_speed());
  const ComplexPoint vector = find_strongest_free_wavevector(problem, state);
  constexpr double kMinPhase = 1e-6;
  require(compute_corner_phase(problem.samples, vector) > kMinPhase,
          "y is the same at every point, so the wave speed cannot be fitted; give speed");
  const double wavenumber = compute_norm(vector);
  log_step("initialize_speed", "speed = {:.6g}", problem.space.high / wavenumber);
  for (double& k : problem.options.wavenumber) k *= wavenumber / problem.space.high;
  problem.space.low = problem.space.high = wavenumber;

  Field start = make_initial_field(problem);
  if (start.waves.empty()) start.waves.push_back(problem.make_wave(vector));
  return start;
}

}  // namespace spanfit::internal

#include "waves/selection/model_error.h"

#include <algorithm>

#include "waves/heuristics.h"

namespace spanfit::internal {
namespace {

/// If the residual is correlated across columns, a wave that is not resolved from another may only
/// be correcting that wave for sensor gains and phases.
bool may_fit_calibration_error(const Problem& problem, const Fit& fit, const Wave& wave) {
  const Samples& samples = problem.samples;
  if (samples.columns() == 1 || problem.has_remainder()) return false;
  // With few spare sensors the waves absorb calibration errors, and the residual cannot show them.
  constexpr Index kMaxSpareSensorsForAnyWave = 3;
  constexpr Index kMaxSpareSensorsForUnresolvedWave = 5;
  const Index spare_sensor_count =
      samples.active_row_count - samples.get_functions_per_wave() * fit.size();
  if (spare_sensor_count <= kMaxSpareSensorsForAnyWave) return true;
  if (fit.independent_fraction == 1.0 && spare_sensor_count > kMaxSpareSensorsForUnresolvedWave)
    return false;
  const double scale = fit.field.wavenumber_scale * compute_rms_wavenumber_scale(samples);
  return std::ranges::any_of(fit.field.waves, [&](const Wave& other) {
    return &other != &wave && scale * compute_separation(samples, wave.vector, other.vector) < kPi;
  });
}

}  // namespace

double compute_model_error_threshold(const Problem& problem, const Fit& fit, const Wave& wave) {
  const std::optional<double> model_error = problem.options.model_error;
  if (model_error == 0.0) return 0.0;
  double energy_fraction = square(model_error.value_or(0.0));
  if (may_fit_calibration_error(problem, fit, wave)) {
    energy_fraction = std::max(energy_fraction, kSensorCalibrationTolerance);
  }
  return std::min(energy_fraction * problem.energy, kMaxModelErrorToResidualRatio * fit.cost());
}

}  // namespace spanfit::internal

// Physical parameters of a model's waves, each with its standard error.
#pragma once

#include <string>

#include "spanfit/plane_waves.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// One row for each wave. A quantity that the model does not have has no columns.
struct Estimate {
  Array<double> value;
  /// To first order in the noise. NaN if the model has no covariance data.
  Array<double> standard_error;
};

/// A wave is amplitude · exp(i (Re k·x + phase)) · exp(−decay·x), with x measured from the origin.
struct WaveTerms {
  Estimate frequency;  ///< (waves, dim): Re k / 2π, in cycles per unit. Free wavevectors only.
  Estimate period;     ///< 2π / |Re k|: a period or a wavelength. Free wavevectors only.
  Estimate direction;  ///< (waves, dim): Re k over the wavenumber, if there is one.
  Estimate angle_deg;  ///< From the line, for one coordinate and a wavenumber.
  /// From the first axis towards the second, in (−180, 180], for two or three coordinates.
  Estimate azimuth_deg;
  /// Towards the third axis. For a plane inside a larger space, the angle out of it on either side.
  Estimate elevation_deg;
  Estimate decay;  ///< (waves, dim): Im k, per unit, at the first column's wavenumber.
  /// Q = |Re k| / (2 decay), for free waves on a line: infinite if undamped, negative if growing.
  Estimate quality;
  Estimate amplitude;  ///< (waves, columns)
  Estimate phase_deg;  ///< (waves, columns)
  /// The root mean square of `amplitude` over the columns, whose errors are taken as independent.
  Estimate rms_amplitude;
};

WaveTerms wave_terms(const PlaneWaveModel& model);

/// Describes the formula of a wave of this model, and the sign of its direction.
std::string sign_convention(const PlaneWaveModel& model);

}  // namespace spanfit
#pragma GCC visibility pop

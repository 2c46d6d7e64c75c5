// The immutable description of a fit: options, samples and search space.
#pragma once

#include <memory>
#include <optional>

#include "spanfit/plane_waves.h"
#include "waves/data/samples.h"

namespace spanfit::internal {

namespace cuda {
class DeviceSamples;
}

/// The allowed wavevectors, in the coordinates of the samples.
struct SearchSpace {
  /// k·k = high². Otherwise the real part is free within low ≤ |k| ≤ high.
  bool is_sphere = false;
  double low = 0.0;
  double high = kInfinity;
};

struct Problem {
  PlaneWaveOptions options;
  Samples samples;
  /// A copy of `samples` on the GPU, if the fit uses one. Reset it when the samples change.
  std::shared_ptr<cuda::DeviceSamples> device_samples;
  SearchSpace space;
  bool has_intercept = false;
  double energy = 0.0;             ///< The cost of predicting zero.
  double variance = 0.0;           ///< The cost of predicting each column's mean.
  double rounding_fraction = 0.0;  ///< The fraction of `energy` that is rounding error.

  bool has_free_wavevectors() const { return options.wavenumber.empty(); }
  bool fits_speed() const {
    return space.is_sphere && !options.frequency.empty() && !options.speed;
  }
  bool has_remainder() const { return samples.groups[0].whitener.has_value(); }
  bool selects_damping() const { return !options.evanescent.has_value(); }

  /// The number of real parameters of an undamped wavevector.
  Index count_wave_parameters() const { return samples.dim() - (space.is_sphere ? 1 : 0); }

  /// The maximum number of waves that leaves one residual degree of freedom.
  Index count_identifiable_waves() const;

  /// A wave of zero amplitude, damped as `options.evanescent` or else `vector` says.
  Wave make_wave(const ComplexPoint& vector) const;
};

SearchSpace make_search_space(const PlaneWaveOptions& options, const Samples& samples);

/// The lower bound on the norm of a free wavevector.
double compute_min_wavenumber(const Samples& samples);

/// Throws if `n_waves` or `start` has more unknowns than the samples determine.
void require_enough_data(const Problem& problem);

/// The waves of `options.start`, and the intercept.
Field make_initial_field(const Problem& problem);

/// For real data, the wavevector (zero or Nyquist along each axis) at which a wave equals its own
/// conjugate, if `vector` is not resolved from it.
std::optional<Point> find_self_conjugate_point(const Problem& problem, const ComplexPoint& vector);

}  // namespace spanfit::internal

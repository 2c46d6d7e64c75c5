// Fits a sampled field with a sparse sum of plane waves c exp(i k·(x − origin)).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spanfit/array.h"
#include "spanfit/execution.h"

#pragma GCC visibility push(default)
namespace spanfit {

struct PlaneWaveOptions {
  /// Empty: free wavevectors. One number: d·d = 1, so each wave solves the Helmholtz equation.
  /// One number for each column of y: the columns share directions.
  std::vector<double> wavenumber;
  /// Alternative to `wavenumber`: each column's frequency f, in cycles per unit of time. Its
  /// wavenumber is 2πf / speed.
  std::vector<double> frequency;
  /// Unset: one wave speed, shared by all waves and columns, is fitted. Needs `frequency`.
  std::optional<double> speed;
  /// Unset: as many waves as are significant, up to `max_waves`.
  std::optional<int> n_waves;
  int max_waves = 256;
  /// Complex directions, or damping when wavevectors are free. Unset: selected for each wave.
  std::optional<bool> evanescent;
  /// Adds a diffuse field, from all directions or over the whole band. Requires `wavenumber` or
  /// `band`. Unset: included if the data support it and `n_waves` is unset.
  std::optional<bool> diffuse;
  /// The range of |wavevector| to search when wavevectors are free. Unset: the range that the
  /// points resolve.
  std::optional<std::pair<double, double>> band;
  /// The dimension of the space around a line or plane of points. If above that of x, |d| ≤ 1.
  std::optional<int> space_dim;
  /// λ in ‖W^½ (Bc − y)‖² + λ‖c‖².
  double ridge = 0.0;
  /// Initial waves, one per row: directions if the wavenumber is given, else wavevectors.
  Array<Complex> start;
  /// Marks the rows of `start` that are never moved or pruned: empty, or one flag per row.
  std::vector<bool> frozen;
  /// The phase reference point. Empty: zero, unless a coefficient would overflow there.
  std::vector<double> origin;
  /// The probability that noise alone yields a wave.
  double false_alarm = 0.01;
  /// The relative amplitude by which the data may deviate from plane waves. A weaker wave is kept
  /// only if it reduces the cost by 20 times the residual energy. Unset or positive: with several
  /// columns, an unresolved wave must also exceed the sensor calibration tolerance (3% of the
  /// energy) if the residual is correlated across columns or few sensors are spare. Zero disables
  /// both tests.
  std::optional<double> model_error;
  /// τ: waves are merged while an eigenvalue of the normalised Gram matrix is below τ·λ_max.
  double prune_tolerance = 1e-12;
  Optimizer optimizer = Optimizer::kLevenbergMarquardt;
  /// Seeds the random subsamples and minibatches.
  std::uint64_t seed = 0;
  Device device = Device::kCpu;
  Execution execution;
};

enum class StopReason {
  kExact,           ///< The residual is round-off.
  kNotSignificant,  ///< No further wave lowers the cost more than noise would.
  kCountReached,    ///< The model has `n_waves` waves.
  kMaxWaves,        ///< The model has `max_waves` waves, and the data may hold more.
  kOutOfData,       ///< Another wave would need more measurements.
  kMaxRounds,       ///< The search reached its round limit, and the data may hold more waves.
};

/// "exact", "not_significant", "count_reached", "max_waves", "out_of_data" or "max_rounds".
const char* to_string(StopReason reason);

/// The state after one round of the fitting loop.
struct Round {
  int n_waves = 0;
  int born = 0;    ///< Waves added in this round.
  int pruned = 0;  ///< Waves removed in this round.
  double relative_residual = 0.0;

  bool operator==(const Round&) const = default;
};

struct PlaneWaveSummary {
  StopReason stop_reason = StopReason::kNotSignificant;
  bool converged = true;  ///< Whether the last refinement reached its tolerance.
  Index n_samples = 0;
  int n_supported = 0;  ///< The number of significant waves.
  int born = 0;
  int pruned = 0;
  int iterations = 0;              ///< Evaluations of the projected cost.
  double cost = 0.0;               ///< Φ = ‖W^½ (Bc − y)‖² + λ‖c‖².
  double relative_residual = 0.0;  ///< ‖W^½ (Bc − y)‖ / ‖W^½ y‖.
  double explained_variance = 0.0;
  /// Fractions of the energy of y, excluding the intercept's. They sum to one.
  double wave_energy = 0.0;
  double remainder_energy = 0.0;
  double noise_energy = 0.0;
  /// The estimated standard deviation of a sample of unit weight.
  double noise_level = 0.0;
  /// Eigenvalues of the Gram matrix of the normalised basis, largest first.
  std::vector<double> gram_spectrum;
  /// μ: the smallest eigenvalue of the Gauss-Newton Hessian of Φ, by angles or by wavevectors.
  double curvature = 0.0;
  std::vector<Round> history;
  /// Warnings for the user, such as an ambiguity of the geometry.
  std::vector<std::string> notes;

  bool operator==(const PlaneWaveSummary&) const = default;
};

/// The diffuse part of a field: many fixed waves, in the form of `PlaneWaveModel::local_coef`.
struct Remainder {
  Array<Complex> wavevectors;  ///< (fixed waves, dim); empty if there is no remainder.
  Array<Complex> local_coef;   ///< (fixed waves, columns)

  bool operator==(const Remainder&) const = default;
};

/// The coefficient covariance of consecutive columns that share a wavenumber. Their basis functions
/// are each wave (for real y, its real and then its imaginary part) and any intercept.
struct BlockUncertainty {
  /// Square root of the coefficient covariance at fixed wavevectors.
  Array<Complex> root;
  /// (functions, derivatives): the projection of each derivative onto the basis.
  Array<Complex> coupling;
  /// The prior standard deviation of the remainder; the map from its cosines and sines to the modes
  /// that the data determine; and the projection of each function and derivative onto those modes.
  double remainder_level = 0.0;
  Array<double> remainder_map;
  Array<Complex> remainder_overlap;

  bool operator==(const BlockUncertainty&) const = default;
};

/// The linearised fit, for `predict_stderr`. In its parameterization a wave is amplitude · exp(i
/// vector·(x − centre − anchor)).
struct Uncertainty {
  Array<Complex> vectors;
  Array<double> anchors;
  Array<Complex> amplitudes;
  Array<Complex> tangents;      ///< Derivatives of the wavevectors.
  std::vector<Index> owners;    ///< The wave index of each tangent.
  Array<Complex> tangent_root;  ///< Square root of the covariance of the steps along them.
  std::vector<BlockUncertainty> blocks;

  bool operator==(const Uncertainty&) const = default;
};

/// A fitted field. For real y it is the real part of the sum of waves, plus the intercept.
struct PlaneWaveModel {
  bool is_real = false;     ///< y was real.
  bool evanescent = false;  ///< Some wavevector has an imaginary part.
  /// Empty when wavevectors are free, else one for each column of y.
  std::vector<double> wavenumber;
  /// (waves, dim), in radians per unit of x, strongest first, at the first column's wavenumber.
  Array<Complex> wavevectors;
  Array<Complex> coef;            ///< (waves, columns), at `origin`.
  std::vector<double> origin;     ///< (dim)
  std::vector<double> intercept;  ///< (columns); zero unless y is real and wavevectors are free.
  /// (waves, dim). The real and imaginary parts hold the errors of the wavevector's two parts.
  Array<Complex> wavevector_stderr;
  /// (waves, columns): the errors of |coef|, and of its phase in radians.
  Array<double> amplitude_stderr;
  Array<double> phase_stderr;
  /// The wave speed, given or fitted, if the options gave frequencies; else zero.
  double speed = 0.0;
  double speed_stderr = 0.0;
  PlaneWaveSummary summary;

  /// Predictions use coefficients at the centre of the samples, so a distant origin loses no
  /// precision: a wave is local_coef · exp(i k·(x − centre) − |Im k|·half_width).
  std::vector<double> centre;
  std::vector<double> half_width;
  Array<Complex> local_coef;
  Remainder remainder;
  /// (waves·dim, parameters): the wavevectors, in row-major order, vary as this matrix times real
  /// unit white noise. Errors of derived quantities are propagated from it.
  Array<Complex> wavevector_root;
  Uncertainty uncertainty;

  Index n_waves() const { return wavevectors.rows; }
  Index dim() const { return wavevectors.cols; }
  Index n_columns() const { return coef.cols; }
  /// (waves, dim): wavevectors over the wavenumber. Throws if wavevectors are free.
  Array<Complex> directions() const;

  /// The field at points x (n, dim), as (n, columns). The imaginary part is zero for real y.
  Array<Complex> predict(View<double> x, const Execution& execution = {}) const;
  /// As `predict`, row-major into `out`: n·columns numbers if `is_real`, else twice as many.
  void predict_into(View<double> x, double* out, const Execution& execution = {}) const;

  /// (n, columns): the standard errors of the prediction's real and imaginary parts, in the two
  /// parts of each entry. They exclude the noise of a new measurement.
  Array<Complex> predict_stderr(View<double> x, const Execution& execution = {}) const;
  /// (n, columns·dim): the field's derivative along each axis, the axis running fastest.
  Array<Complex> gradient(View<double> x, const Execution& execution = {}) const;

  bool operator==(const PlaneWaveModel&) const = default;
};

/// Fits values y (n, columns) at points x (n, dim). `sample_weight` is empty or (n, 1).
/// Throws Error, naming the argument, on bad input.
PlaneWaveModel fit_plane_waves(View<double> x, Values y, const PlaneWaveOptions& options = {},
                               View<double> sample_weight = {});

}  // namespace spanfit
#pragma GCC visibility pop

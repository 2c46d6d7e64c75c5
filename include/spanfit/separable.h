// Fits the caller's own separable model,
//
//     y ≈ B(x, θ) c + offset(x, θ),
//
// by variable projection: the coefficients c are solved at every step, so only θ needs initial
// values.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "spanfit/array.h"
#include "spanfit/execution.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// The library's memory, in column-major order, with one row for each sample.
template <class T>
struct Columns {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;

  T* col(Index column) const { return data + column * rows; }
  T& operator()(Index row, Index column) const { return col(column)[row]; }
};

/// The arguments at which the model is evaluated.
struct BasisPoint {
  View<double> x;                 ///< That of the data set.
  std::span<const double> theta;  ///< Every parameter, the fixed ones too.
  Index data_set = 0;
};

/// Names the derivative ∂B[function] / ∂θ[parameter].
struct Dependence {
  Index function = 0;
  Index parameter = 0;
};

/// `Scalar` is double or Complex; θ is always real. The functions are called on the calling thread
/// only, with θ inside its bounds. What they throw reaches the caller of the fit.
template <class Scalar = double>
struct SeparableModel {
  static_assert(std::is_same_v<Scalar, double> || std::is_same_v<Scalar, Complex>);

  /// The number of functions that have a coefficient.
  Index n_basis = 0;
  /// Writes every entry of every function. A NaN or an infinity rejects the point.
  std::function<void(const BasisPoint& at, Columns<Scalar> basis)> basis = {};
  /// Optional. Writes one column for each entry of `nonzero`, given the basis at the same point.
  /// The columns start as zeros.
  std::function<void(const BasisPoint& at, Columns<const Scalar> basis, Columns<Scalar> out)>
      jacobian = {};
  /// The derivatives that `jacobian` writes. Empty: all, in the columns function · p + parameter
  /// for p parameters; those left zero are skipped.
  std::vector<Dependence> nonzero = {};
  /// `basis` writes one more column, number `n_basis`: a term without a coefficient.
  bool has_offset = false;
};

/// Each column of y gets its own coefficients.
struct DataSet {
  View<double> x;                   ///< (n, anything), or empty: only the model reads it.
  Values y;                         ///< (n, columns)
  View<double> sample_weight = {};  ///< Empty or (n, 1): in proportion to 1 / variance.
};

struct SeparableOptions {
  /// Each is empty, or has one entry for each parameter. A bound may be infinite.
  std::vector<double> lower = {};
  std::vector<double> upper = {};
  std::vector<bool> fixed = {};
  /// The penalty λ on squared coefficients.
  double ridge = 0.0;
  /// The weights are 1 / variance of each real part, so the residual does not scale the errors.
  bool absolute_sigma = false;
  /// Converged once θ is within about this many standard errors of the optimum.
  double tolerance = 1e-7;
  /// The maximum number of trial steps from one initial point.
  int max_iterations = 500;
  /// The number of restarts from perturbations of theta0. Unset: up to 12, while the fit has not
  /// converged or a parameter is undetermined.
  std::optional<int> restarts = {};
  Execution execution = {};
};

enum class SeparableStop {
  kConverged,      ///< The predicted cost reduction is within the tolerance.
  kExact,          ///< The residual is round-off.
  kStalled,        ///< No step achieves the reduction that the derivatives predict.
  kMaxIterations,  ///< Reached `max_iterations`.
};

constexpr const char* to_string(SeparableStop reason) {
  return std::array{"converged", "exact", "stalled",
                    "max_iterations"}[static_cast<std::size_t>(reason)];
}

struct SeparableSummary {
  SeparableStop stop_reason = SeparableStop::kConverged;
  bool converged = false;
  int iterations = 0;   ///< Points evaluated, over all restarts.
  int restarts = 0;     ///< Restarts performed.
  int basis_calls = 0;  ///< Including those for finite differences.
  double cost = 0.0;    ///< ‖W^½ (model − y)‖² + λ‖c‖².
  double relative_residual = 0.0;
  double noise_level = 0.0;  ///< The standard deviation of each real part of a weighted residual.
  Index degrees_of_freedom = 0;     ///< Real measurements minus real unknowns.
  std::vector<Index> at_bound;      ///< Free parameters that ended on a bound.
  std::vector<Index> undetermined;  ///< Parameters that the data do not determine.
  std::vector<std::string> notes;   ///< Warnings, with suggested remedies.
};

struct DataSetFit {
  Array<Complex> coef;         ///< (n_basis, columns); real if the basis and y are.
  Array<Complex> coef_stderr;  ///< Of the real part, and of the imaginary part.
  /// If y has one column: the joint covariance of θ, Re c and, unless c is real, Im c.
  Array<double> covariance;
};

struct SeparableFit {
  std::vector<double> theta;
  std::vector<double> theta_stderr;  ///< Zero where fixed.
  Array<double> theta_covariance;
  std::vector<DataSetFit> data_sets;
  SeparableSummary summary;
};

/// Fits data sets that share θ. Throws Error, naming the argument, on invalid input.
template <class Scalar>
SeparableFit fit_separable(const SeparableModel<Scalar>& model, const std::vector<double>& theta0,
                           const std::vector<DataSet>& data, const SeparableOptions& options = {});

template <class Scalar>
SeparableFit fit_separable(const SeparableModel<Scalar>& model, const std::vector<double>& theta0,
                           View<double> x, Values y, const SeparableOptions& options = {},
                           View<double> sample_weight = {}) {
  return fit_separable(model, theta0, {DataSet{x, y, sample_weight}}, options);
}

}  // namespace spanfit
#pragma GCC visibility pop

// Function encoders: learn a few basis functions for a family, so that any function of it is a
// short vector of coefficients from one linear solve.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spanfit/execution.h"
#include "spanfit/network.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// Samples of real functions with one or more outputs. A NaN value is missing.
struct Functions {
  /// (points, dim): the grid that all functions share, or the concatenated points of all.
  View<double> x;
  /// On a shared grid (functions, points·outputs), the output running fastest.
  /// Otherwise (points, outputs).
  View<double> values;
  /// Empty for a shared grid. Otherwise function f has the points offsets[f] to offsets[f + 1].
  std::vector<Index> offsets = {};
  View<double> weight = {};  ///< Empty, or (points, 1).

  bool is_shared() const { return offsets.empty(); }
  Index count() const { return is_shared() ? values.rows : std::ssize(offsets) - 1; }
  Index outputs() const { return is_shared() ? values.cols / x.rows : values.cols; }
};

enum class BasisKind {
  kNetwork,   ///< One network with an output for each basis function.
  kSeparate,  ///< One network for each basis function.
  kFourier,   ///< Fixed: sinusoids of the domain's period, lowest frequency first.
  kPolynomial,
  kRbf,
};

enum class Training {
  kSolve,  ///< The output layer is solved; gradient steps train hidden layers if needed.
  kAdam,   ///< Adam updates every weight, differentiating through the coefficient solve.
};

struct EncoderOptions {
  /// With `tolerance`, the count tried first. It doubles, up to 128, until the tolerance is met.
  int n_basis = 8;
  /// Keeps the fewest functions whose relative RMS error on the training family is below this.
  std::optional<double> tolerance;
  BasisKind basis = BasisKind::kNetwork;
  /// Widths of the hidden layers. Empty: one layer, as wide as the data need; for Adam or separate
  /// networks, two of 64 or 32.
  std::vector<int> hidden;
  /// Sine, tanh or ReLU. Unset: sine if `hidden` is empty and training solves, else tanh.
  std::optional<Activation> activation;
  int wave_layer = 0;  ///< The number of learned plane waves before the hidden layers.
  bool mean = false;   ///< Learn a mean function; coefficients describe the deviation from it.
  Training training = Training::kSolve;
  /// For kSolve the maximum number of gradient steps; for kAdam, of epochs. Unset: 200.
  std::optional<int> epochs;
  double learning_rate = 1e-3;
  std::optional<int> batch_size;  ///< Functions in each of Adam's steps. Unset: all.
  /// Adam adds this times mean((G − I)²) to the mean square error.
  double gram_penalty = 0.0;
  std::optional<int> penalty_epochs;  ///< Epochs with that penalty. Unset: all.
  std::uint64_t seed = 0;
  Execution execution;
};

enum class Encoding {
  /// Weighted least squares. Where the samples are too few or too clustered to determine the
  /// coefficients, the family's covariance is the prior, unless a ridge is given.
  kLeastSquares,
  kMonteCarlo,  ///< (volume / n) Σ f φ. Valid only for an orthonormal basis.
  kQuadrature,  ///< Σ w f φ with the given weights, or the trapezoidal rule on a line. Likewise.
};

struct EncodeOptions {
  Encoding method = Encoding::kLeastSquares;
  std::optional<double> ridge;  ///< λ in ‖W^½ (Φa − f)‖² + λ‖a‖².
  Execution execution;
};

enum class Trimming {
  kSubspace,  ///< Keep the combinations that best approximate the training family.
  kDrop,      ///< Keep the functions nearest to orthonormal, and the networks that compute them.
};

/// The names are "network", "separate", "fourier", "polynomial", "rbf"; "solve", "adam";
/// "least_squares", "monte_carlo", "quadrature"; "subspace", "drop".
const char* to_string(BasisKind kind);
const char* to_string(Training training);
const char* to_string(Encoding encoding);
const char* to_string(Trimming trimming);

struct EncoderSummary {
  Index n_functions = 0;
  Index n_features = 0;  ///< Units of the last hidden layers.
  int steps = 0;         ///< Gradient steps on hidden layers, or Adam's epochs.
  /// Of the training functions, encoded and decoded. If each has its own points, an estimate for
  /// new points.
  double mse = 0.0;
  double relative_error = 0.0;
  std::vector<double> history;  ///< The mean square error at each step of training.
  std::vector<std::string> notes;
  /// The interval that (x − centre) / half_width spans over the training points, along each axis:
  /// {−1, 1} or {0, 2π}. Empty in a file of version 0.1.0.
  std::vector<double> input_range;

  bool operator==(const EncoderSummary&) const = default;
};

/// A function is mean(x) + Σ aᵢ φᵢ(x).
struct FunctionEncoder {
  Index n_outputs = 1;
  /// The networks' input is (x − centre) / half_width.
  std::vector<double> centre;
  std::vector<double> half_width;
  double volume = 0.0;  ///< Of the domain: for a regular grid, its points times its cell.
  /// The features are the outputs of these networks concatenated, and then a constant.
  std::vector<Network> networks;
  Array<double> output;  ///< (features, outputs·n_basis), the basis function running fastest.
  Array<double> mean;    ///< (features, outputs), or empty.
  Array<double> gram;    ///< G: ∫ φᵢ·φⱼ dx, by quadrature on the training points.
  /// The mean of a aᵀ over the training family.
  Array<double> second_moment;
  EncoderSummary summary;

  Index n_basis() const { return gram.rows; }
  Index dim() const { return std::ssize(centre); }

  /// (points·outputs, n_basis), the output running fastest. With `axis`, the derivative along it.
  Array<double> basis(View<double> x, std::optional<int> axis = {}) const;
  /// (functions, n_basis)
  Array<double> encode(const Functions& functions, const EncodeOptions& options = {}) const;
  /// (functions, points·outputs) on a shared grid; with `offsets` as in Functions, (points,
  /// outputs). With `axis`, the derivative along it.
  Array<double> decode(View<double> coef, View<double> x, const std::vector<Index>& offsets = {},
                       std::optional<int> axis = {}, const Execution& execution = {}) const;

  /// Row by row, ∫ f·g dx and ‖f − g‖, without the mean function. A single row is broadcast.
  std::vector<double> inner_product(View<double> a, View<double> b) const;
  std::vector<double> distance(View<double> a, View<double> b) const;

  /// Eigenvalues of G, largest first.
  std::vector<double> gram_spectrum() const;
  /// The same span with G = I, ordered by importance to the training family.
  FunctionEncoder orthonormalized() const;
  FunctionEncoder trim(int count, Trimming how = Trimming::kSubspace) const;
  /// The fewest functions whose relative RMS error on the training family is below `tolerance`.
  FunctionEncoder trim_to_tolerance(double tolerance, Trimming how = Trimming::kSubspace) const;

  bool operator==(const FunctionEncoder&) const = default;
};

/// Called with the step and the mean square error during training.
using Progress = std::function<void(int, double)>;

/// Learns a basis, continuing from the networks of `resume` if there is one.
/// Throws Error, naming the function and the cause, on invalid input.
FunctionEncoder fit_encoder(const Functions& functions, const EncoderOptions& options = {},
                            const FunctionEncoder* resume = nullptr, const Progress& progress = {});

/// The coefficients of one function, kept up to date as its samples arrive (recursive least
/// squares). It starts from the family's covariance, so it has an estimate from the first sample.
class RecursiveEncoder {
 public:
  /// Each point multiplies the weight of all earlier ones by `forgetting`, which is in (0, 1].
  explicit RecursiveEncoder(FunctionEncoder encoder, double forgetting = 1.0);

  /// x is (points, dim), values are (points, outputs), and `weight` is empty or (points, 1).
  /// An update that throws changes nothing.
  void update(View<double> x, View<double> values, View<double> weight = {},
              const Execution& execution = {});
  std::vector<double> coef() const;

  /// The accumulated normal equations. After `restore`, an object made from the same encoder
  /// continues exactly as this one would.
  std::vector<double> state() const;
  void restore(const std::vector<double>& state);

 private:
  FunctionEncoder encoder_;
  double forgetting_;
  Array<double> normal_equations_;  ///< Φᵀ W [Φ f]
  double total_weight_ = 0.0;
  double point_count_ = 0.0;
};

}  // namespace spanfit
#pragma GCC visibility pop

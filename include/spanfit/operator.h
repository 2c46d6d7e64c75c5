// Basis-to-basis operators: encode the input function, map its coefficients, decode the output.
// After Ingebrand et al., "Basis-to-Basis Operator Learning Using Function Encoders".
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spanfit/encoder.h"

#pragma GCC visibility push(default)
namespace spanfit {

enum class Mapping {
  kAuto,     ///< Linear, plus a network correction if that lowers the validation error.
  kLinear,   ///< A matrix, in closed form.
  kNetwork,  ///< A tanh network alone.
};

/// "auto", "linear" or "network".
const char* to_string(Mapping mapping);

struct OperatorOptions {
  /// The maximum number of basis functions for each side. A family of lower rank gets fewer.
  int n_basis_in = 16;
  int n_basis_out = 16;
  Mapping mapping = Mapping::kAuto;
  /// Widths of the network's hidden layers. Empty: one layer, as wide as the data support.
  std::vector<int> hidden;
  /// The maximum number of gradient steps. Early stopping usually ends the training sooner.
  int max_steps = 1000;
  /// λ in Σ ‖La − b‖² + λ‖L‖² for the linear map L. Unset: by leave-one-out cross-validation.
  std::optional<double> ridge;
  std::uint64_t seed = 0;
  Execution execution;
};

/// From input coefficients a to output coefficients b = linear·a + offset + network(a).
struct CoefficientMap {
  Array<double> linear;        ///< (output basis, input basis)
  std::vector<double> offset;  ///< Zero unless it significantly lowers the error.
  Network network;             ///< With no layers, the map is linear.

  /// From (functions, input basis) to (functions, output basis).
  Array<double> apply(View<double> coef) const;

  bool operator==(const CoefficientMap&) const = default;
};

/// Errors are relative RMS errors of the output coefficients. The encoders' summaries give the
/// truncation errors of the bases.
struct OperatorSummary {
  Index n_functions = 0;
  bool has_network = false;
  int steps = 0;                ///< Gradient steps on the network, even if it was not kept.
  double training_error = 0.0;  ///< Of the final map, on every pair.
  double linear_error = 0.0;    ///< Of the linear map, by leave-one-out cross-validation.
  double held_out_error = 0.0;  ///< Of the map that was kept, on pairs that it was not fitted to.
  /// Of the closed-form linear map, between the L2 norms of the two domains, largest first.
  std::vector<double> singular_values;
  std::vector<std::string> notes;

  bool operator==(const OperatorSummary&) const = default;
};

struct Operator {
  FunctionEncoder input;  ///< Both bases are orthonormal.
  FunctionEncoder output;
  CoefficientMap map;
  OperatorSummary summary;

  /// The predicted output for each input at the points `x`, laid out as by FunctionEncoder::decode.
  Array<double> predict(const Functions& inputs, View<double> x,
                        const std::vector<Index>& offsets = {},
                        const Execution& execution = {}) const;

  bool operator==(const Operator&) const = default;
};

/// Bases to use, orthonormalised, instead of learning them.
struct GivenBases {
  const FunctionEncoder* input = nullptr;
  const FunctionEncoder* output = nullptr;
};

/// Called with the stage ("inputs", "outputs" or "map"), its step and its mean square error.
using OperatorProgress = std::function<void(const char*, int, double)>;

/// Learns the operator that takes function f of `inputs` to function f of `outputs`.
/// Throws Error, naming the side, the function and the cause, on invalid input.
Operator fit_operator(const Functions& inputs, const Functions& outputs,
                      const OperatorOptions& options = {}, const GivenBases& given = {},
                      const OperatorProgress& progress = {});

}  // namespace spanfit
#pragma GCC visibility pop

#include "spanfit/operator.h"

#include <algorithm>
#include <array>

#include "core/linalg/validate.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "encoder/validation.h"
#include "operator/coefficient_map.h"
#include "operator/input_basis.h"
#include "operator/side_basis.h"

namespace spanfit::internal {
namespace {

/// A network needs two pairs for training and one for validation.
constexpr Index kMinOperatorPairs = 3;
/// Each step factorises a matrix of the last hidden width, which takes seconds above this.
constexpr int kMaxMapLayerWidth = 4096;
/// The squares of the coefficients, and their round-off, must be within the range of a double.
constexpr double kMaxCoefficientMagnitude = 1e140;

/// Runs `work`, and prefixes the message of any Error with the argument's name.
template <class Work>
auto run_with_argument_name(const char* name, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
}

/// Indents the log under a stage's name, and sends its progress to the caller with that name.
class OperatorStage {
 public:
  OperatorStage(const char* name, const OperatorProgress& progress)
      : subtask_(name), progress_scope_([name, &progress](Index step, double mse) {
          if (progress) progress(name, static_cast<int>(step), mse);
        }) {}

 private:
  Subtask subtask_;
  ProgressScope progress_scope_;
};

void validate_operator_arguments(const Functions& inputs, const Functions& outputs,
                                 const OperatorOptions& options) {
  run_with_argument_name("inputs", [&] { validate_function_layout(inputs); });
  run_with_argument_name("outputs", [&] { validate_function_layout(outputs); });
  require(inputs.count() == outputs.count(),
          "inputs has {} functions but outputs has {}; they must be in pairs", inputs.count(),
          outputs.count());
  require(inputs.count() >= kMinOperatorPairs,
          "an operator needs at least {} pairs of functions, got {}", kMinOperatorPairs,
          inputs.count());
  require(options.n_basis_in > 0 && options.n_basis_out > 0,
          "n_basis must be positive for both inputs and outputs, got ({}, {})", options.n_basis_in,
          options.n_basis_out);
  for (const int width : options.hidden) {
    require(width > 0 && width <= kMaxMapLayerWidth, "hidden widths must be from 1 to {}, got {}",
            kMaxMapLayerWidth, width);
  }
  require(options.max_steps >= 0, "max_steps must not be negative, got {}", options.max_steps);
  if (options.ridge) require_ridge(*options.ridge);
}

Array<double> encode_side(const char* side, const FunctionEncoder& encoder,
                          const Functions& functions) {
  return run_with_argument_name(side, [&] { return encoder.encode(functions); });
}

Matrix encode_training_side(const char* side, const FunctionEncoder& encoder,
                            const Functions& functions) {
  Matrix coef = to_matrix(encode_side(side, encoder, functions));
  const double magnitude = coef.lpNorm<Eigen::Infinity>();
  require(magnitude < kMaxCoefficientMagnitude && magnitude > 1.0 / kMaxCoefficientMagnitude,
          "{}: coefficients of magnitude {:.1e} are out of range; rescale the functions", side,
          magnitude);
  return coef;
}

}  // namespace
}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

const char* to_string(Mapping mapping) {
  return std::array{"auto", "linear", "network"}[static_cast<std::size_t>(mapping)];
}

Array<double> Operator::predict(const Functions& inputs, View<double> x,
                                const std::vector<Index>& offsets,
                                const Execution& execution) const {
  const ExecutionScope scope(execution);
  const Array<double> coef = map.apply(encode_side("inputs", input, inputs));
  return run_with_argument_name("x_out", [&] { return output.decode(coef, x, offsets); });
}

Operator fit_operator(const Functions& inputs, const Functions& outputs,
                      const OperatorOptions& options, const GivenBases& given,
                      const OperatorProgress& progress) {
  validate_operator_arguments(inputs, outputs, options);
  const ExecutionScope scope(options.execution);
  const auto make_basis = [&](const char* side, const FunctionEncoder* given_basis,
                              const Functions& functions, int max_size) {
    const OperatorStage stage(side, progress);
    return run_with_argument_name(side, [&] {
      return given_basis ? given_basis->orthonormalized()
                         : learn_side_basis(functions, max_size, options);
    });
  };

  Operator model;
  model.input =
      make_basis("inputs", given.input, inputs, choose_candidate_count(inputs, options.n_basis_in));
  model.output = make_basis("outputs", given.output, outputs, options.n_basis_out);
  CoefficientPairs pairs;
  pairs.outputs = encode_training_side("outputs", model.output, outputs);
  std::vector<std::string> notes;
  if (!given.input) {
    model.input = choose_input_basis(model.input, inputs, pairs.outputs, options, notes);
  }
  pairs.inputs = encode_training_side("inputs", model.input, inputs);

  const OperatorStage stage("map", progress);
  CoefficientMapFit fit = fit_coefficient_map(pairs, options);
  model.map = std::move(fit.map);
  model.summary = std::move(fit.summary);
  model.summary.notes.insert(model.summary.notes.begin(), notes.begin(), notes.end());
  return model;
}

}  // namespace spanfit

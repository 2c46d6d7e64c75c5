#include "operator/coefficient_map.h"

#include "core/linalg/factorize.h"
#include "core/linalg/validate.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "nn/network.h"
#include "operator/network_map.h"

namespace spanfit::internal {
namespace {

Matrix apply_map(const CoefficientMap& map, const Matrix& inputs) {
  Matrix outputs =
      shift_columns(inputs * transpose_matrix(to_matrix(map.linear)), to_vector(map.offset));
  if (!map.network.layers.empty()) outputs += evaluate_network(map.network, inputs);
  return outputs;
}

Vector compute_prediction_errors(Matrix predictions, const Matrix& outputs) {
  predictions -= outputs;
  return compute_squared_row_norms(predictions);
}

/// Whether to train a network. If there are too few pairs to test one, adds a note.
bool should_train_network(Mapping mapping, OperatorSummary& summary) {
  if (mapping != Mapping::kAuto) {
    log_step("choose_map", "mapping = {}", to_string(mapping));
    return mapping == Mapping::kNetwork;
  }
  const bool is_exact = !(summary.linear_error > kEncoderRoundOff);
  log_decision("choose_map", "linear_error", summary.linear_error, kEncoderRoundOff,
               is_exact ? "the linear map is exact" : "considering a network");
  if (is_exact) return false;
  if (summary.n_functions >= kMinPairsForComparison) return true;
  log_decision("choose_map", "pairs", static_cast<double>(summary.n_functions),
               kMinPairsForComparison, "too few to validate a network");
  summary.notes.push_back(
      fmt::format("The map is linear: validating a network needs at least {} pairs, got {}.",
                  kMinPairsForComparison, summary.n_functions));
  return false;
}

}  // namespace

Vector compute_map_errors(const CoefficientMap& map, const CoefficientPairs& pairs) {
  return compute_prediction_errors(apply_map(map, pairs.inputs), pairs.outputs);
}

CoefficientMapFit fit_coefficient_map(const CoefficientPairs& pairs,
                                      const OperatorOptions& options) {
  const double output_scale = compute_rms_row_norm(pairs.outputs);
  const auto to_relative_error = [&](const Vector& errors) {
    return std::sqrt(errors.mean()) / output_scale;
  };
  const RidgeRegression linear_map = fit_linear_map(pairs, options.ridge);
  CoefficientMapFit fit{
      {to_array(transpose_matrix(linear_map.weights)), to_std(linear_map.intercept), {}}, {}};
  OperatorSummary& summary = fit.summary;
  summary.n_functions = pairs.count_pairs();
  summary.singular_values = to_std(compute_left_singular_vectors(linear_map.weights).values);
  summary.held_out_error = summary.linear_error =
      to_relative_error(linear_map.leave_one_out_errors);

  if (should_train_network(options.mapping, summary)) {
    const PairSplit split = split_pairs(pairs, options.seed);
    const RidgeRegression baseline = fit_linear_map(split.training, options.ridge);
    HiddenLayerFit hidden = train_map_network(split, baseline, options);
    const Vector baseline_errors = compute_prediction_errors(
        baseline.predict(split.validation.inputs), split.validation.outputs);
    summary.steps = hidden.step_count;
    summary.has_network =
        options.mapping == Mapping::kNetwork ||
        is_significant_improvement(hidden.validation_errors, baseline_errors, "add_network");
    if (summary.has_network) {
      summary.held_out_error = to_relative_error(hidden.validation_errors);
      fit.map =
          solve_map_output_layer(std::move(hidden.network), pairs, linear_map, options.mapping);
    } else {
      summary.notes.emplace_back(
          "The map is linear: a network did not significantly reduce the validation error.");
    }
  }
  summary.training_error = to_relative_error(compute_map_errors(fit.map, pairs));
  log_step("fit_map", "finished with {}, training_error = {:.4g}, held_out_error = {:.4g}",
           summary.has_network ? "a network" : "a linear map", summary.training_error,
           summary.held_out_error);
  return fit;
}

}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

Array<double> CoefficientMap::apply(View<double> coef) const {
  const ExecutionScope scope({});
  require(coef.cols == linear.cols, "coef has {} columns, but the input basis has {} functions",
          coef.cols, linear.cols);
  require_finite(coef, "coef");
  if (coef.rows == 0) return {0, linear.rows};
  return to_array(apply_map(*this, copy_to_matrix(coef)));
}

}  // namespace spanfit

// Recursive least squares, which accumulates the normal equations along the principal axes.
#include <algorithm>

#include "core/runtime/check.h"
#include "core/runtime/parallel.h"
#include "encoder/basis_evaluator.h"
#include "encoder/coefficient_solver.h"
#include "encoder/validation.h"

namespace spanfit {

using namespace internal;

RecursiveEncoder::RecursiveEncoder(FunctionEncoder encoder, double forgetting)
    : encoder_(std::move(encoder)), forgetting_(forgetting) {
  require(forgetting > 0.0 && forgetting <= 1.0, "forgetting must be above 0 and at most 1, got {}",
          forgetting);
  const Index axis_count = PrincipalAxes(encoder_).combinations.cols();
  normal_equations_ = Array<double>(axis_count, axis_count + 1);
}

void RecursiveEncoder::update(View<double> x, View<double> values, View<double> weight,
                              const Execution& execution) {
  const ExecutionScope scope(execution);
  validate_encoder_functions(encoder_, {x, values, {0, x.rows}, weight});
  const BasisEvaluator evaluator(encoder_, PrincipalAxes(encoder_).combinations);
  const Index axis_count = evaluator.get_basis_size();
  const Index output_count = encoder_.n_outputs;
  // The state is updated in copies, so that an exception leaves it unchanged.
  Matrix equations = to_matrix(normal_equations_);
  double total_weight = total_weight_;
  double point_count = point_count_;
  Matrix functions;
  for (Index i = 0; i < x.rows; ++i) {
    const Index chunk_index = i % kFeatureChunkSize;
    if (chunk_index == 0) {
      functions = evaluator.evaluate(x, i, std::min(kFeatureChunkSize, x.rows - i));
    }
    equations *= forgetting_;
    total_weight *= forgetting_;
    point_count *= forgetting_;
    const double point_weight = weight.empty() ? 1.0 : weight(i);
    for (Index output = 0; output < output_count; ++output) {
      require_not_infinite(values(i, output), 0);
      if (std::isnan(values(i, output)) || point_weight == 0.0) continue;
      const auto sample = functions.col(chunk_index * output_count + output);
      const double target = values(i, output) - (evaluator.has_mean() ? sample(axis_count) : 0.0);
      for (Index j = 0; j <= axis_count; ++j) {
        equations.col(j) +=
            point_weight * (j < axis_count ? sample(j) : target) * sample.head(axis_count);
      }
      total_weight += point_weight / static_cast<double>(output_count);
      point_count += 1.0 / static_cast<double>(output_count);
    }
  }
  normal_equations_ = to_array(equations);
  total_weight_ = total_weight;
  point_count_ = point_count;
}

std::vector<double> RecursiveEncoder::coef() const {
  if (point_count_ == 0.0) return std::vector<double>(encoder_.n_basis());
  const CoefficientSolver solver(encoder_, {});
  const View<double> equations = normal_equations_;
  const Matrix coef =
      solver.get_axes() * solver.solve(copy_to_matrix(equations.columns(0, equations.rows)),
                                       copy_to_matrix(equations.columns(equations.rows)),
                                       total_weight_, point_count_);
  return {coef.data(), coef.data() + coef.size()};
}

// The state is `normal_equations_` in column-major order, followed by the two totals.
std::vector<double> RecursiveEncoder::state() const {
  const Matrix equations = to_matrix(normal_equations_);
  std::vector<double> state(equations.data(), equations.data() + equations.size());
  state.push_back(total_weight_);
  state.push_back(point_count_);
  return state;
}

void RecursiveEncoder::restore(const std::vector<double>& state) {
  const Index size = normal_equations_.rows * normal_equations_.cols;
  require(std::ssize(state) == size + 2, "state must have {} entries for this encoder, got {}",
          size + 2, state.size());
  normal_equations_ = to_array(copy_to_matrix(
      {state.data(), normal_equations_.rows, normal_equations_.cols, 1, normal_equations_.rows}));
  total_weight_ = state[size];
  point_count_ = state[size + 1];
}

}  // namespace spanfit

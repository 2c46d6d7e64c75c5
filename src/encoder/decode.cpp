// Samples of the basis, and of functions from their coefficients.
#include <algorithm>

#include "core/linalg/validate.h"
#include "core/runtime/parallel.h"
#include "encoder/basis_evaluator.h"
#include "encoder/validation.h"

namespace spanfit {

using namespace internal;

Array<double> FunctionEncoder::basis(View<double> x, std::optional<int> axis) const {
  const ExecutionScope scope({});
  validate_encoder_points(*this, x, axis);
  const Matrix functions = BasisEvaluator(*this).evaluate(x, 0, x.rows, axis);
  Array<double> values(functions.cols(), n_basis());
  for (Index i = 0; i < values.rows; ++i) {
    for (Index j = 0; j < values.cols; ++j) values(i, j) = functions(j, i);
  }
  return values;
}

Array<double> FunctionEncoder::decode(View<double> coef, View<double> x,
                                      const std::vector<Index>& offsets, std::optional<int> axis,
                                      const Execution& execution) const {
  const ExecutionScope scope(execution);
  validate_encoder_points(*this, x, axis);
  require(coef.cols == n_basis(), "coef has {} columns, but the encoder has {} basis functions",
          coef.cols, n_basis());
  require_finite(coef, "coef");
  require(offsets.empty() || (std::ssize(offsets) == coef.rows + 1 && offsets.front() == 0 &&
                              offsets.back() == x.rows && std::ranges::is_sorted(offsets)),
          "coef has {} functions, but x has points for {}", coef.rows, std::ssize(offsets) - 1);
  const BasisEvaluator evaluator(*this);
  // One function in each column. The coefficient of any mean is 1.
  Matrix weights = Matrix::Ones(n_basis() + (evaluator.has_mean() ? 1 : 0), coef.rows);
  for (Index f = 0; f < coef.rows; ++f) {
    for (Index j = 0; j < coef.cols; ++j) weights(j, f) = coef(f, j);
  }
  if (offsets.empty()) {
    Array<double> values(coef.rows, x.rows * n_outputs);
    const Matrix functions = evaluator.evaluate(x, 0, x.rows, axis);
    Eigen::Map<Matrix>(values.data.data(), values.cols, values.rows).noalias() +=
        functions.transpose() * weights;
    return values;
  }
  Array<double> values(x.rows, n_outputs);
  const auto decode_range = [&](int, Index begin, Index end) {
    for (Index f = 0; begin < end; begin += kFeatureChunkSize) {
      const Matrix functions =
          evaluator.evaluate(x, begin, std::min(kFeatureChunkSize, end - begin), axis);
      for (Index i = 0; i < functions.cols(); ++i) {
        const Index sample = begin * n_outputs + i;
        while (offsets[f + 1] * n_outputs <= sample) ++f;
        values.data[sample] = functions.col(i).dot(weights.col(f));
      }
    }
  };
  parallel_for(x.rows,
               choose_worker_count(evaluator.estimate_work(x.rows), x.rows / kFeatureChunkSize),
               decode_range);
  return values;
}

}  // namespace spanfit

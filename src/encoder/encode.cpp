// Coefficients from samples.
#include <algorithm>

#include "core/linalg/validate.h"
#include "core/runtime/exchange.h"
#include "core/runtime/parallel.h"
#include "encoder/basis_evaluator.h"
#include "encoder/coefficient_solver.h"
#include "encoder/validation.h"

namespace spanfit::internal {
namespace {

/// Trapezoidal weights over the samples for which `mask` is not zero. The points are those of the
/// one-dimensional x from `first_point` on, in any order.
Vector compute_trapezoid_weights(View<double> x, Index first_point, Index output_count,
                                 const Vector& mask) {
  require(x.cols == 1, "quadrature in more than one dimension needs sample_weight");
  std::vector<std::pair<double, Index>> sorted_points(mask.size() / output_count);
  for (Index i = 0; i < std::ssize(sorted_points); ++i) sorted_points[i] = {x(first_point + i), i};
  std::sort(sorted_points.begin(), sorted_points.end());
  Vector weight = Vector::Zero(mask.size());
  for (Index output = 0; output < output_count; ++output) {
    Index previous = -1;
    for (const auto& [coordinate, i] : sorted_points) {
      if (mask(i * output_count + output) == 0.0) continue;
      if (previous >= 0) {
        const double half_interval = 0.5 * (coordinate - x(first_point + previous));
        weight(i * output_count + output) += half_interval;
        weight(previous * output_count + output) += half_interval;
      }
      previous = i;
    }
  }
  return weight;
}

/// One call to FunctionEncoder::encode.
class BatchEncoder {
 public:
  BatchEncoder(const FunctionEncoder& encoder, const Functions& functions,
               const EncodeOptions& options)
      : functions_(functions),
        method_(options.method),
        output_count_(encoder.n_outputs),
        volume_(encoder.volume),
        solver_(encoder, options.ridge),
        evaluator_(method_ == Encoding::kLeastSquares ? BasisEvaluator(encoder, solver_.get_axes())
                                                      : BasisEvaluator(encoder)) {}

  /// (n_basis, functions)
  Matrix compute_coefficients() const {
    Matrix coef(evaluator_.get_basis_size(), functions_.count());
    if (functions_.is_shared()) {
      encode_on_shared_grid(coef);
    } else {
      parallel_for(coef.cols(),
                   choose_worker_count(evaluator_.estimate_work(functions_.x.rows), coef.cols()),
                   [&](int, Index begin, Index end) { encode_ragged_range(begin, end, coef); });
    }
    if (method_ != Encoding::kLeastSquares) return coef;
    return solver_.get_axes() * coef;
  }

 private:
  /// For a function whose points start at `first_point`. Zero where its value is missing.
  Vector compute_sample_weights(Index first_point, const Vector& values) const {
    const View<double> point_weight = functions_.weight;
    Vector weight(values.size());
    for (Index i = 0; i < weight.size(); ++i) {
      weight(i) = std::isnan(values(i))  ? 0.0
                  : point_weight.empty() ? 1.0
                                         : point_weight(first_point + i / output_count_);
    }
    if (method_ != Encoding::kQuadrature || !point_weight.empty()) return weight;
    return compute_trapezoid_weights(functions_.x, first_point, output_count_, weight);
  }

  /// The coefficients of `values`, from which any mean has been subtracted. If `values` is null,
  /// the matrix that maps values to coefficients.
  Matrix solve(const Eigen::Ref<const Matrix>& sampled, const Vector& weight,
               const Vector* values) const {
    const auto basis = sampled.topRows(evaluator_.get_basis_size());
    const auto output_count = static_cast<double>(output_count_);
    const Matrix weighted = basis * weight.asDiagonal();
    Matrix right_hand_side = values ? Matrix(weighted * *values) : weighted;
    if (method_ == Encoding::kMonteCarlo) right_hand_side *= volume_ * output_count / weight.sum();
    if (method_ != Encoding::kLeastSquares) return right_hand_side;
    const auto sample_count = static_cast<double>(count_above(weight, 0.0));
    return solver_.solve(weighted * basis.transpose(), std::move(right_hand_side),
                         weight.sum() / output_count, sample_count / output_count);
  }

  Vector encode_function(Index f, const Eigen::Ref<const Matrix>& sampled, Index first_point,
                         Vector values) const {
    for (const double value : as_span(values)) {
      if (std::isinf(value)) require_not_infinite(value, f);
    }
    const Vector weight = compute_sample_weights(first_point, values);
    require_function_has_samples(weight.sum() > 0.0, f);
    const bool has_mean = evaluator_.has_mean();
    for (Index i = 0; i < values.size(); ++i) {
      if (has_mean) values(i) -= sampled(sampled.rows() - 1, i);
      if (std::isnan(values(i))) values(i) = 0.0;
    }
    return solve(sampled, weight, &values);
  }

  /// The values of `count` functions of a shared grid, one in each column.
  Matrix copy_functions(Index first, Index count) const {
    const View<double> values = functions_.values;
    return copy_to_matrix(
        {&values(first), values.cols, count, values.col_stride, values.row_stride});
  }

  void encode_on_shared_grid(Matrix& coef) const {
    const View<double> values = functions_.values;
    const Matrix sampled = evaluator_.evaluate(functions_.x, 0, functions_.x.rows);
    const Matrix pseudoinverse =
        solve(sampled, compute_sample_weights(0, Vector::Zero(values.cols)), nullptr);
    Vector mean_coef;
    if (evaluator_.has_mean()) mean_coef = pseudoinverse * Vector(sampled.row(sampled.rows() - 1));
    const Index chunk_size = std::max<Index>(16, 16384 / values.cols);
    const bool is_row_major = values.col_stride == 1 && values.row_stride >= values.cols;
    const auto encode_range = [&](int, Index begin, Index end) {
      for (; begin < end; begin += chunk_size) {
        check_cancellation();
        const Index count = std::min(chunk_size, end - begin);
        const Matrix copy = is_row_major ? Matrix() : copy_functions(begin, count);
        const Eigen::Map<const Matrix, 0, Eigen::OuterStride<>> chunk(
            is_row_major ? &values(begin) : copy.data(), values.cols, count,
            Eigen::OuterStride<>(is_row_major ? values.row_stride : values.cols));
        coef.middleCols(begin, count).noalias() = pseudoinverse * chunk;
        for (Index f = begin; f < begin + count; ++f) {
          if (evaluator_.has_mean()) coef.col(f) -= mean_coef;
          // A missing value makes the product NaN, and that function needs its own solve.
          if (coef.col(f).allFinite()) continue;
          coef.col(f) = encode_function(f, sampled, 0, copy_functions(f, 1));
        }
      }
    };
    const auto work = static_cast<double>(values.rows * values.cols * (30 + coef.rows()));
    parallel_for(values.rows, choose_worker_count(work, values.rows / chunk_size), encode_range);
  }

  /// Evaluates the basis for as many consecutive functions at a time as fit in one chunk.
  void encode_ragged_range(Index begin, Index end, Matrix& coef) const {
    const std::vector<Index>& offsets = functions_.offsets;
    for (Index f = begin; f < end;) {
      const Index first_point = offsets[f];
      Index chunk_end = f + 1;
      while (chunk_end < end && offsets[chunk_end + 1] - first_point <= kFeatureChunkSize) {
        ++chunk_end;
      }
      const Matrix sampled =
          evaluator_.evaluate(functions_.x, first_point, offsets[chunk_end] - first_point);
      for (; f < chunk_end; ++f) {
        const Index point_count = offsets[f + 1] - offsets[f];
        Vector values(point_count * output_count_);
        for (Index i = 0; i < point_count; ++i) {
          for (Index output = 0; output < output_count_; ++output) {
            values(i * output_count_ + output) = functions_.values(offsets[f] + i, output);
          }
        }
        const auto columns =
            sampled.middleCols((offsets[f] - first_point) * output_count_, values.size());
        coef.col(f) = encode_function(f, columns, offsets[f], std::move(values));
      }
    }
  }

  const Functions& functions_;
  Encoding method_;
  Index output_count_;
  double volume_;
  CoefficientSolver solver_;
  BasisEvaluator evaluator_;
};

}  // namespace
}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

Array<double> FunctionEncoder::encode(const Functions& functions,
                                      const EncodeOptions& options) const {
  const ExecutionScope scope(options.execution);
  validate_encoder_functions(*this, functions);
  require_ridge(options.ridge.value_or(0.0));
  const Matrix coef = BatchEncoder(*this, functions, options).compute_coefficients();
  Array<double> result(coef.cols(), coef.rows());
  std::copy_n(coef.data(), coef.size(), result.data.begin());
  return result;
}

}  // namespace spanfit

// With inputs = U S Vᵀ, a ridge λ multiplies each component by s² / (s² + λ). The leave-one-out
// residual of a row is its residual over one minus its leverage, so one SVD serves every λ.
#include "operator/ridge_regression.h"

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"

namespace spanfit::internal {
namespace {

/// The ridges tried are max(s²) · 10⁻ᵈ, for d from 0 to this.
constexpr int kRidgeDecades = 16;
/// A smaller ridge must multiply the error by less than this, since it extrapolates less safely.
constexpr double kMaxRidgeErrorRatio = 0.99;

}  // namespace

RidgeRegression fit_ridge_regression(const CoefficientPairs& pairs, bool has_intercept,
                                     std::optional<double> ridge) {
  SPANFIT_ASSERT(pairs.count_pairs() > 0 && pairs.outputs.rows() == pairs.count_pairs());
  const double intercept_leverage =
      has_intercept ? 1.0 / static_cast<double>(pairs.count_pairs()) : 0.0;
  const Vector input_mean = intercept_leverage * sum_columns(pairs.inputs);
  const Vector output_mean = intercept_leverage * sum_columns(pairs.outputs);
  const Matrix inputs = shift_columns(pairs.inputs, -input_mean);
  const Matrix outputs = shift_columns(pairs.outputs, -output_mean);

  const Decomposition<double> svd = compute_left_singular_vectors(transpose_matrix(inputs));
  const Matrix scores = inputs * svd.vectors;  // U S
  const Matrix correlation = scores.transpose() * outputs;
  const Matrix squared_scores = scores.cwiseAbs2();
  const double max_eigenvalue = svd.values[0] > 0.0 ? square(svd.values[0]) : 1.0;

  RidgeRegression best;
  Vector inverse(svd.values.size());
  for (int decade = 0; decade <= (ridge ? 0 : kRidgeDecades); ++decade) {
    check_cancellation();
    const double trial_ridge = std::max(ridge.value_or(max_eigenvalue * std::pow(0.1, decade)),
                                        max_eigenvalue * std::pow(0.1, kRidgeDecades));
    for (Index j = 0; j < inverse.size(); ++j) {
      inverse(j) = 1.0 / (square(svd.values(j)) + trial_ridge);
    }
    const Matrix score_weights = multiply_rows(correlation, inverse);
    const Vector leverage = squared_scores * inverse;
    Matrix residual = scores * score_weights;
    residual -= outputs;
    Vector errors = compute_squared_row_norms(residual);
    for (Index i = 0; i < errors.size(); ++i) {
      errors(i) /= square(std::max(1.0 - intercept_leverage - leverage(i), kEpsilon));
    }
    if (decade > 0 && !(errors.sum() < kMaxRidgeErrorRatio * best.leave_one_out_errors.sum())) {
      continue;
    }
    best = {svd.vectors * score_weights, {}, trial_ridge, std::move(errors)};
  }
  best.intercept = output_mean;
  best.intercept -= Vector(best.weights.transpose() * input_mean);
  return best;
}

RidgeRegression fit_linear_map(const CoefficientPairs& pairs, std::optional<double> ridge) {
  RidgeRegression map = fit_ridge_regression(pairs, false, ridge);
  if (map.leave_one_out_errors.sum() > square(kEncoderRoundOff) * pairs.outputs.squaredNorm()) {
    RidgeRegression affine = fit_ridge_regression(pairs, true, ridge);
    if (is_significant_improvement(affine.leave_one_out_errors, map.leave_one_out_errors,
                                   "add_intercept")) {
      map = std::move(affine);
    }
  }
  log_step("linear_map", "{} pairs, ridge = {:.4g} ({}), leave_one_out_mse = {:.4g}",
           pairs.count_pairs(), map.ridge, ridge ? "given" : "cross-validated",
           map.leave_one_out_errors.sum() / static_cast<double>(pairs.count_pairs()));
  return map;
}

}  // namespace spanfit::internal

#include "operator/coefficient_pairs.h"

#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "nn/validation_split.h"

namespace spanfit::internal {
namespace {

/// Six is the smallest sample with a usable variance.
constexpr ValidationOptions kPairValidation{.fraction = 0.15, .min_validation_count = 6};
/// For large samples, a one-sided significance level of about 0.001.
constexpr double kMinTStatistic = 3.0;
/// A significant improvement must also multiply the total squared error by less than this.
constexpr double kMaxErrorRatio = 0.95;

}  // namespace

PairSplit split_pairs(const CoefficientPairs& pairs, std::uint64_t seed) {
  SPANFIT_ASSERT(pairs.inputs.rows() == pairs.outputs.rows());
  std::mt19937_64 random(seed);
  const ValidationSplit split = split_for_validation(pairs.count_pairs(), kPairValidation, &random);
  const auto select_pairs = [&](const std::vector<Index>& rows) {
    return CoefficientPairs{extract_rows(pairs.inputs, rows), extract_rows(pairs.outputs, rows)};
  };
  return {select_pairs(split.training), select_pairs(split.validation)};
}

// A paired t-test on logarithms, since a few functions often account for most of the squared error.
bool is_significant_improvement(const Vector& errors, const Vector& baseline_errors,
                                std::string_view step) {
  SPANFIT_ASSERT(errors.size() == baseline_errors.size());
  const double total = errors.sum();
  const double baseline_total = baseline_errors.sum();
  const bool is_smaller = total < kMaxErrorRatio * baseline_total;
  log_decision(step, "error_ratio", total / baseline_total, kMaxErrorRatio,
               is_smaller ? "testing significance" : "rejected");
  if (!is_smaller) return false;
  const auto count = static_cast<double>(errors.size());
  const double error_floor = kEpsilon * (baseline_total / count);
  Vector log_ratios(errors.size());
  for (Index i = 0; i < errors.size(); ++i) {
    log_ratios(i) = std::log((baseline_errors(i) + error_floor) / (errors(i) + error_floor));
  }
  const double mean = log_ratios.sum() / count;
  double squared_deviation = 0.0;
  for (Index i = 0; i < errors.size(); ++i) squared_deviation += square(log_ratios(i) - mean);
  const double standard_error = std::sqrt(squared_deviation / (count - 1.0) / count);
  const bool is_significant = mean > kMinTStatistic * standard_error;
  log_decision(step, "t_statistic", mean / standard_error, kMinTStatistic,
               is_significant ? "accepted" : "rejected");
  return is_significant;
}

double compute_rms_row_norm(const Matrix& rows) {
  // The entries are scaled first, so that their squares neither overflow nor underflow.
  const double max_magnitude = rows.lpNorm<Eigen::Infinity>();
  if (!(max_magnitude > 0.0)) return 1.0;
  Matrix scaled = rows;
  scaled *= 1.0 / max_magnitude;
  return max_magnitude * scaled.norm() / std::sqrt(static_cast<double>(rows.rows()));
}

}  // namespace spanfit::internal

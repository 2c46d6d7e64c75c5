#include "separable/finite_differences.h"

#include "core/runtime/check.h"

namespace spanfit::internal::separable {
namespace {

/// The target relative change of a function: near ε^⅓, where truncation and round-off errors are
/// both about 1e-11.
constexpr double kTargetRelativeChange = 1e-5;
/// A step within this factor of the optimal one is accepted.
constexpr double kMaxStepRatio = 8.0;
/// The step changes by this factor if the functions were constant or not finite.
constexpr double kMaxStepFactor = 1e3;
constexpr int kMaxAttempts = 6;
/// A step of fewer ULPs of the parameter is dominated by rounding.
constexpr double kMinStepUlps = 8.0;

}  // namespace

double FiniteDifferences::evaluate_stencil(const Evaluator& evaluate, double value, double first,
                                           double second) {
  evaluate(first, first_);
  evaluate(second, second_);
  const double a = first - value;
  const double b = second - value;
  first_ = (first_ - values_) / a;
  second_ = (second_ - values_) / b;
  derivative_ = (b * first_ - a * second_) / (b - a);
  // The largest first- and second-order Taylor terms, relative to each function's norm.
  double max_linear = 0.0;
  double max_quadratic = 0.0;
  for (Index j = 0; j < derivative_.cols(); ++j) {
    const double linear = std::abs(a) * derivative_.col(j).norm();
    const double quadratic = a * a / std::abs(b - a) * (second_.col(j) - first_.col(j)).norm();
    const double magnitude = norms_(j) + linear + quadratic;
    if (!std::isfinite(magnitude)) return NAN;
    if (magnitude == 0.0) continue;
    max_linear = std::max(max_linear, linear / magnitude);
    max_quadratic = std::max(max_quadratic, quadratic / magnitude);
  }
  // Equal samples mean a point of symmetry, or a step that is wider than a feature.
  if (max_linear == 0.0)
    return max_quadratic == 0.0 ? kInfinity : std::min(1.0, kTargetRelativeChange / max_quadratic);
  // The relative truncation error is about (max_quadratic / max_linear)², and the round-off is
  // ε / max_linear. The change never passes its target, so noise cannot drive the step to zero.
  const double balanced_factor =
      std::cbrt(kEpsilon * max_linear / square(std::max(max_quadratic, kEpsilon)));
  const double target_factor = kTargetRelativeChange / std::max(max_linear, max_quadratic);
  return std::clamp(balanced_factor, std::min(target_factor, 1.0), std::max(target_factor, 1.0));
}

const Matrix& FiniteDifferences::differentiate(const Evaluator& evaluate, double value,
                                               std::pair<double, double> bounds, double& step) {
  SPANFIT_ASSERT(bounds.first <= value && value <= bounds.second);
  const bool is_first_call = step == 0.0;
  if (is_first_call) step = kTargetRelativeChange * (value == 0.0 ? 1.0 : std::abs(value));
  const double initial_step = step;
  const double below = value - bounds.first;
  const double above = bounds.second - value;
  for (int attempt = 1; attempt <= kMaxAttempts; ++attempt) {
    step = std::max(step, kMinStepUlps * kEpsilon * std::abs(value));
    step = std::min(step, std::max(below, above) / 3.0);
    double factor = NAN;
    if (step < std::min(below, above))
      factor = evaluate_stencil(evaluate, value, value + step, value - step);
    // Near a bound, or the edge of the functions' domain, use a one-sided stencil.
    for (const auto& [distance, signed_step] : {std::pair{above, step}, {below, -step}}) {
      if (std::isnan(factor) && 2.0 * step < distance) {
        factor = evaluate_stencil(evaluate, value, value + signed_step, value + 2.0 * signed_step);
      }
    }
    if (factor > 1.0 / kMaxStepRatio && factor < kMaxStepRatio) break;
    if (std::isinf(factor) && (!is_first_call || attempt > 1)) {
      step = initial_step;  // The functions do not depend on this parameter here.
      break;
    }
    step *= std::isnan(factor) ? 1.0 / kMaxStepFactor : std::min(factor, kMaxStepFactor);
  }
  return derivative_;
}

}  // namespace spanfit::internal::separable

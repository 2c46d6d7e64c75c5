#include "core/varpro/significance.h"

#include <algorithm>
#include <cmath>

namespace spanfit::internal {

double compute_neg_log_p_value(double reduction, double cost, Index added_count,
                               double residual_dof) {
  if (!(reduction > 0.0) || residual_dof <= 0.0) return 0.0;
  // The fraction x = reduction / (reduction + cost) follows Beta(a, b). For integer a its tail is
  // (1 − x)^b Σ_{i<a} C(b + i − 1, i) x^i.
  const double b = residual_dof / 2.0;
  const double fraction = reduction / (reduction + cost);
  // The sum runs down from its last term, which in the tail is the largest.
  const Index last = (added_count + 1) / 2 - 1;
  double term = 1.0;
  double sum = 1.0;
  for (Index i = last; i > 0 && term > 1e-17 * sum; --i) {
    term *= static_cast<double>(i) / (fraction * (b + static_cast<double>(i - 1)));
    sum += term;
    if (sum > 1e200) return 0.0;  // Far below the mean.
  }
  auto log_gamma = [sign = 0](double x) mutable { return lgamma_r(x, &sign); };
  const auto n = static_cast<double>(last);
  const double log_last =
      last <= 0 ? 0.0
                : log_gamma(b + n) - log_gamma(b) - log_gamma(n + 1.0) + n * std::log(fraction);
  return std::max(0.0, b * std::log1p(reduction / cost) - log_last - std::log(sum));
}

double compute_critical_reduction(double neg_log_p, Index added_count, double residual_dof) {
  // Exact for two coefficients, and a lower bound for more, from which bisection starts.
  double low = std::expm1(2.0 * neg_log_p / std::max(residual_dof, 1.0));
  if (added_count <= 2) return low;
  double high = 2.0 * low;
  while (compute_neg_log_p_value(high, 1.0, added_count, residual_dof) < neg_log_p && high < 1e30)
    high *= 2.0;
  for (int halving = 0; halving < 24; ++halving) {
    const double middle = 0.5 * (low + high);
    (compute_neg_log_p_value(middle, 1.0, added_count, residual_dof) < neg_log_p ? low : high) =
        middle;
  }
  return high;
}

}  // namespace spanfit::internal

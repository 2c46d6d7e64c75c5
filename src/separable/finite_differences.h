// Second-order finite differences, with steps adapted to the functions' first and second
// derivatives. A step in proportion to the parameter would fail at zero, and for a narrow peak far
// from zero.
#pragma once

#include <functional>

#include "core/linalg/types.h"

namespace spanfit::internal::separable {

class FiniteDifferences {
 public:
  /// Writes the functions, one in each column, at this value of one parameter.
  using Evaluator = std::function<void(double value, Matrix& values)>;

  /// The functions and their norms at the point.
  FiniteDifferences(const Matrix& values, const Vector& norms) : values_(values), norms_(norms) {}

  /// The derivative at `value`, from samples within `bounds`; not finite if no step gives one.
  /// `step` is that of the previous call, or zero, and is updated.
  const Matrix& differentiate(const Evaluator& evaluate, double value,
                              std::pair<double, double> bounds, double& step);

 private:
  /// Sets `derivative_` from samples at `value`, `first` and `second`. Returns the factor by which
  /// to change the step: infinite if the functions are constant, NaN if a sample is not finite.
  double evaluate_stencil(const Evaluator& evaluate, double value, double first, double second);

  const Matrix& values_;
  const Vector& norms_;
  Matrix first_;
  Matrix second_;
  Matrix derivative_;
};

}  // namespace spanfit::internal::separable

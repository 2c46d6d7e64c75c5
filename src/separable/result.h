// The caller's result, with standard errors, from the end point of a minimisation.
#pragma once

#include "separable/objective.h"

namespace spanfit::internal::separable {

/// The result of minimising from one initial point.
struct LocalMinimum {
  Vector theta;
  double cost = kInfinity;
  SeparableStop reason = SeparableStop::kStalled;
  Matrix covariance_root;  ///< L in Cov(θ) = σ² L Lᵀ.
  std::vector<Index> undetermined;
  std::vector<DataSetSolution<Complex>> sets;

  bool is_converged() const {
    return reason == SeparableStop::kConverged || reason == SeparableStop::kExact;
  }
  bool is_reliable() const { return is_converged() && undetermined.empty(); }
};

SeparableFit make_result(const Problem& problem, const LocalMinimum& minimum);

}  // namespace spanfit::internal::separable

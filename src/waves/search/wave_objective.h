// The objective of the refinement.
#pragma once

#include <random>

#include "core/optimize/minimize.h"
#include "waves/objective/parameterization.h"

namespace spanfit::internal {

/// The projected cost of a field, as a function of its LocalParameterization.
class WaveObjective : public Objective {
 public:
  /// `random` draws the minibatches.
  WaveObjective(const Problem& problem, std::mt19937_64& random, Field field, double ridge = 0.0);
  /// Resumes from a fit of this problem with no ridge, without evaluating it again.
  WaveObjective(const Problem& problem, std::mt19937_64& random, Fit fit);

  Index get_parameter_count() const { return parameterization_.get_parameter_count(); }
  Evaluation evaluate(const Vector& theta) override;
  Evaluation evaluate_batch(const Vector& theta) override;
  void accept() override;
  Fit take_fit() { return std::move(accepted_); }

 private:
  Fit solve(const Samples& samples, const Vector& theta) const;

  const Problem& problem_;
  std::mt19937_64& random_;
  LocalParameterization parameterization_;
  double ridge_;
  Fit trial_;
  Fit accepted_;
  Vector trial_theta_;
  Vector accepted_theta_;
  std::vector<DerivativeTerm> accepted_terms_;
  bool is_resumed_ = false;
};

}  // namespace spanfit::internal

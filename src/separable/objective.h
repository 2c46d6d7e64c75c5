// The projected cost of all data sets, as a function of the free parameters.
#pragma once

#include "core/optimize/minimize.h"
#include "separable/basis_sampler.h"

namespace spanfit::internal::separable {

/// One data set at one θ. An offset is a last function whose coefficient is one.
template <class Scalar>
struct DataSetSolution {
  Projection<Scalar> projection;
  std::vector<DerivativeTerm> terms;
};

template <class Scalar>
class SeparableObjective : public Objective {
 public:
  explicit SeparableObjective(const Problem& problem);

  Evaluation evaluate(const Vector& theta) override;
  void accept() override;

  /// Discards the iterate, so that the next point is not compared with it.
  void reset() { accepted_.clear(); }
  /// Whether the basis at θ is finite, and within the step limit of that at the iterate.
  bool is_admissible(const Vector& theta);
  /// Why the initial point was rejected.
  const std::string& get_failure() const { return failure_; }
  /// The data sets at the iterate, with complex coefficients if y or the basis is complex.
  std::vector<DataSetSolution<Complex>> get_solution() const;
  int count_basis_calls() const;

 private:
  DataSetSolution<Scalar> solve_data_set(std::size_t data_set, const Vector& theta) const;
  bool crosses_singularity(const Vector& theta);
  /// Always returns false.
  bool record_failure(const BasisSampler& basis);

  const Problem& problem_;
  std::vector<BasisSampler> samplers_;
  std::vector<DataSetSolution<Scalar>> trial_;
  std::vector<DataSetSolution<Scalar>> accepted_;
  Vector trial_theta_;
  Vector accepted_theta_;
  std::string failure_ = "the cost overflows";
};

}  // namespace spanfit::internal::separable

// The caller's functions and their derivatives at the samples of one data set.
#pragma once

#include "core/varpro/projection.h"
#include "separable/problem.h"

namespace spanfit::internal::separable {

class BasisSampler {
 public:
  BasisSampler(const Problem& problem, Index data_set);

  /// Returns false if a value is not finite.
  bool evaluate(const Vector& theta);
  /// Whether every function is within 45° of its value at the last `set_reference`.
  bool is_near_reference() const;
  /// Makes the last evaluation the one that later ones are compared with.
  void set_reference();
  /// Computes the non-zero derivatives, after `evaluate` at the same point.
  /// Returns false if one is not finite.
  bool differentiate(const Vector& theta);

  /// Rows [B D y − offset], for the last evaluation.
  Block make_block() const;
  const std::vector<DerivativeTerm>& get_terms() const { return terms_; }
  /// After `evaluate` or `differentiate` has failed, names the entry that was not finite.
  std::string describe_failure() const;
  int get_call_count() const { return call_count_; }

 private:
  void call_basis(const Vector& theta, Matrix& values);
  bool call_jacobian(const Vector& theta);
  bool compute_finite_differences(const Vector& theta);
  /// Adds a column of `derivatives_` as a term, unless it is zero. Returns whether it is finite.
  bool add_term(Index derivative_column, Index function, Index parameter);
  Values view_columns(const Matrix& matrix, Index first, Index count = 1) const;

  const Problem& problem_;
  Index data_set_;
  Matrix values_;
  Vector norms_;
  Matrix reference_;
  Vector reference_norms_;
  Matrix derivatives_;
  std::vector<DerivativeTerm> terms_;
  std::vector<Index> derivative_columns_;  ///< For each term, its column of `derivatives_`.
  Vector difference_steps_;                ///< Of the finite differences; zero until first chosen.
  Dependence last_term_;
  int call_count_ = 0;
};

}  // namespace spanfit::internal::separable

// The caller's model, data and options, validated and in the form that the fit uses.
#pragma once

#include "core/linalg/types.h"
#include "spanfit/separable.h"

namespace spanfit::internal::separable {

/// The model with its scalar type erased: a complex column is a real one of twice the length.
struct Model {
  Index parts = 1;
  Index n_basis = 0;
  bool has_offset = false;
  std::vector<Dependence> nonzero;
  std::function<void(const BasisPoint&, Matrix& basis)> basis;
  std::function<void(const BasisPoint&, const Matrix& basis, Matrix& out)> jacobian;

  Index count_functions() const { return n_basis + (has_offset ? 1 : 0); }
};

/// Vectors here hold the free parameters only.
struct Problem {
  Problem(Model user_model, const std::vector<double>& theta0, const std::vector<DataSet>& data,
          const SeparableOptions& options);

  /// Every parameter, given the free ones.
  std::vector<double> expand_theta(const Vector& theta) const;
  Vector clamp_to_bounds(const Vector& theta) const {
    return theta.cwiseMax(lower).cwiseMin(upper);
  }
  Index count_free_parameters() const { return start.size(); }
  /// The number of real components of a value of y, and of a coefficient.
  Index count_parts(const DataSet& set) const { return set.y.is_complex() ? 2 : model.parts; }
  /// The cost of a residual that is only the round-off of y.
  double get_round_off_cost() const { return square(kEpsilon) * energy; }
  /// The relative increase of the cost when a parameter moves by one standard error.
  double get_relative_cost_per_variance() const {
    return 1.0 / static_cast<double>(std::max<Index>(residual_dof, 1));
  }

  Model model;
  const std::vector<double>& theta0;
  const std::vector<DataSet>& data;
  const SeparableOptions& options;
  std::vector<Index> free_indices;  ///< The index in θ of each free parameter.
  Vector start;
  Vector lower;
  Vector upper;
  std::vector<Matrix> targets;  ///< Each y by columns, split into parts.
  double energy = 0.0;          ///< ‖W^½ y‖².
  Index residual_dof = 0;
};

}  // namespace spanfit::internal::separable

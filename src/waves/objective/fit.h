// A field with its projected cost and derivatives.
#pragma once

#include <memory>

#include "core/varpro/projection.h"
#include "waves/data/field.h"

namespace spanfit::internal {

/// A field at parameters θ, with the derivatives of its waves there.
struct Linearization {
  Field field;
  std::vector<Tangent> tangents;
  std::vector<DerivativeTerm> terms;  ///< Indexed by wave and tangent.
  double log_scale_step = 0.0;        ///< d log(wavenumber_scale) / dθ, for the last parameter.
};

/// Gram matrices that were summed over the rows at or near a fit, one per column group.
struct ReusableGram {
  std::shared_ptr<const std::vector<Matrix>> products;
  double drift = 0.0;  ///< The relative error per unit step of θ.
  double error = 0.0;  ///< The relative error accumulated so far.
};

/// A field with its coefficients solved.
struct Fit : Linearization {
  std::vector<Projection<Complex>> blocks;  ///< One per column group.
  Evaluation evaluation;
  bool converged = true;
  double independent_fraction = 1.0;  ///< The effective number of columns over their number.
  ReusableGram cached_gram = {};

  // Defined out of line: the generated members are large, and the search uses them everywhere.
  Fit();
  Fit(Linearization point, Index parameter_count);
  Fit(const Fit&);
  Fit(Fit&&) noexcept;
  Fit& operator=(const Fit&);
  Fit& operator=(Fit&&) noexcept;
  ~Fit();

  double cost() const { return evaluation.cost; }
  Index size() const { return field.size(); }
  Index get_parameter_count() const { return evaluation.gradient.size(); }
};

}  // namespace spanfit::internal

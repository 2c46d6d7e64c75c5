// The form in which the kernels evaluate a sum of waves.
#pragma once

#include "waves/objective/sweep.h"

namespace spanfit::internal {

/// The sums Σⱼ coef(j, c) exp(i forms[j](u)), one for each column c.
struct KernelWaveSum {
  std::vector<Form> forms;
  ComplexMatrix coef;
  Index parts;      ///< Real outputs per sum: 1 for the real part, 2 for both parts.
  Vector constant;  ///< Added to each real output.

  /// The real matrix that maps the waves' real and imaginary parts to the outputs.
  Matrix make_real_factors() const;
};

/// Validates the points at which a model is evaluated, and wraps them for `load_points`.
Samples make_evaluation_points(const PlaneWaveModel& model, View<double> x);

/// |Im vector|·half_width: the logarithm of a wave's maximum on the model's box, relative to its
/// centre.
double compute_log_peak(const PlaneWaveModel& model, const ComplexPoint& vector);

/// One row of a model's array of vectors.
ComplexPoint get_row_vector(const Array<Complex>& vectors, Index row);

}  // namespace spanfit::internal

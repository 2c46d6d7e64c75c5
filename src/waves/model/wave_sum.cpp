#include "waves/model/wave_sum.h"

#include <algorithm>

#include "core/linalg/validate.h"

namespace spanfit::internal {

Matrix KernelWaveSum::make_real_factors() const {
  SPANFIT_ASSERT(coef.rows() == std::ssize(forms));
  Matrix factors = to_real_factors(coef);
  if (parts == 2) return factors;
  Matrix real_outputs(factors.rows(), coef.cols());
  for (Index c = 0; c < coef.cols(); ++c) real_outputs.col(c) = factors.col(2 * c);
  return real_outputs;
}

Samples make_evaluation_points(const PlaneWaveModel& model, View<double> x) {
  require(x.cols == model.dim(), "x has {} coordinates for each point, but the model has {}",
          x.cols, model.dim());
  require(model.dim() <= kMaxDim, "the model has {} dimensions, and the limit is {}", model.dim(),
          kMaxDim);
  require_finite(x, "x");
  Samples points;
  points.x = x;
  points.centre = to_vector(model.centre);
  return points;
}

double compute_log_peak(const PlaneWaveModel& model, const ComplexPoint& vector) {
  double sum = 0.0;
  for (Index a = 0; a < vector.size(); ++a) sum += std::abs(vector(a).imag()) * model.half_width[a];
  return sum;
}

ComplexPoint get_row_vector(const Array<Complex>& vectors, Index row) {
  ComplexPoint vector(vectors.cols);
  std::copy_n(&vectors(row), vectors.cols, vector.data());
  return vector;
}

}  // namespace spanfit::internal

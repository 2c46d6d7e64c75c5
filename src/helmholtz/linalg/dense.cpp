#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

template <class Scalar>
Vector compute_norms_by_row(const MatrixOf<Scalar>& matrix) {
  Vector norms(matrix.rows());
  for (Index i = 0; i < matrix.rows(); ++i) {
    double sum = 0.0;
    for (Index col = 0; col < matrix.cols(); ++col) sum += std::norm(matrix(i, col));
    norms(i) = std::sqrt(sum);
  }
  return norms;
}

}  // namespace

double compute_stable_norm(const Complex* values, Index count) {
  return count == 0 ? 0.0 : Eigen::Map<const ComplexVector>(values, count).stableNorm();
}

double compute_stable_norm(const ComplexVector& values) {
  return compute_stable_norm(values.data(), values.size());
}

double compute_segment_norm(const ComplexVector& values, Index first, Index count) {
  SPANFIT_ASSERT(first >= 0 && count >= 0 && first + count <= values.size());
  return compute_stable_norm(values.data() + first, count);
}

Vector compute_energy_fractions(const ComplexVector& values) {
  const double norm = compute_stable_norm(values);
  Vector fractions(values.size());
  for (Index i = 0; i < values.size(); ++i) {
    fractions(i) = norm > 0.0 ? std::norm(values(i) / norm) : 0.0;
  }
  return fractions;
}

Vector compute_row_norms(const Matrix& matrix) { return compute_norms_by_row(matrix); }
Vector compute_row_norms(const ComplexMatrix& matrix) { return compute_norms_by_row(matrix); }

ComplexVector to_complex_vector(const std::vector<Complex>& values) {
  ComplexVector result(values.size());
  std::ranges::copy(values, result.data());
  return result;
}

}  // namespace spanfit::internal
